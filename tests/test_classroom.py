import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from phomp import PhompError
from phomp.core.paths import data_folder
from phomp.study.classroom import Count, Player, tally


def play(player, *, right, code=""):
    trial = player.trial
    player.answer(trial.id, chose_first=trial.control_first == right, class_code=code)
    player.move_on(trial.id)
    return trial


def test_a_round_meets_every_phonestheme_on_both_sides():
    player = Player(seed=0)
    trials = [play(player, right=True) for _ in range(43)]
    assert len({trial.pair.phonestheme for trial in trials}) == 43
    assert 10 < sum(trial.control_first for trial in trials) < 33
    assert all(t.sentences[not t.control_first].word.strip() == t.pair.control for t in trials)


def test_classes_are_tallied_apart_and_together():
    def visit(code):
        player = Player()
        play(player, right=True, code=code)
        play(player, right=code == "", code=code)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(visit, ["Ling 101", " ling  101", "x' OR 1=1 --", ""] * 2))
    assert (tally("LING 101").people, tally("LING 101").total) == (4, Count(4, 8))
    assert (tally().people, tally().total) == (8, Count(10, 16))


def test_a_repeated_or_stale_answer_counts_once():
    player = Player()
    trial = player.trial
    for chose_first in (trial.control_first, not trial.control_first):
        player.answer(trial.id, chose_first=chose_first)
    player.move_on(trial.id)
    player.answer(trial.id, chose_first=True)
    assert player.score == tally().total == Count(1, 1)


def test_an_answer_that_is_not_saved_does_not_move_on():
    data_folder().write_text("a file where the folder should be")
    player = Player()
    trial = player.trial
    with pytest.raises(PhompError, match="Cannot use"):
        play(player, right=True)
    player.move_on(trial.id)
    assert (player.trial, player.score) == (trial, Count(0, 0))


def test_a_store_from_a_newer_version_is_left_alone():
    tally()
    sqlite3.connect(data_folder() / "classroom.sqlite").execute("PRAGMA user_version = 99")
    with pytest.raises(PhompError, match="newer phomp"):
        tally()
