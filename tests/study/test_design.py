from collections import Counter, defaultdict
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phomp import PhompError
from phomp.study.design import Design
from phomp.study.settings import Settings, load_settings


@cache
def dealt(people, **options):
    design = Design(Settings(**options))
    return [design.deal(slot) for slot in range(people)]


def scored(trials):
    return [trial for trial in trials if trial.kind == "trial"]


def leaning(trials):
    return abs(sum(1 if trial.control_side == "a" else -1 for trial in trials))


def grouped(runs, key):
    groups = defaultdict(list)
    for trial in (trial for run in runs for trial in scored(run)):
        groups[key(trial)].append(trial)
    return groups.values()


def test_the_papers_study():
    runs = dealt(100)
    for run in runs:
        assert len({trial.phonestheme for trial in scored(run)}) == len(scored(run)) == 43
        assert leaning(scored(run)) == 1
        checks = [trial for trial in run if trial.kind == "check"]
        assert sorted(trial.control_side for trial in checks) == ["a", "b"]
        assert all(f"Choose {trial.control_side.upper()}" in trial.question for trial in checks)
    assert len({tuple(trial.phonestheme for trial in run) for run in runs}) == 100
    for trials in grouped(runs, lambda trial: trial.phonestheme):
        assert leaning(trials) == 0
        assert len({trial.pair_id for trial in trials}) == 100
        assert set(Counter(trial.sentences[0][::2] for trial in trials).values()) == {2, 3}


def test_a_fixed_subset_shows_each_pair_equally_often_on_both_sides():
    pairs = grouped(dealt(40, pairs_per_phonestheme=4), lambda trial: trial.pair_id)
    assert [(len(trials), leaning(trials)) for trials in pairs] == [(10, 0)] * 172


def test_a_crossed_design_shows_two_words_in_both_contexts_to_different_people():
    runs = dealt(4, design="crossed")
    assert all(sum(trial.context == "own" for trial in run) in (21, 22) for run in runs)
    for trials in grouped(runs, lambda trial: trial.pair_id):
        own, crossed = sorted(trials, key=lambda trial: trial.context, reverse=True)
        words = [
            [s[1].strip() for s in t.sentences][:: 1 if t.control_side == "a" else -1]
            for t in (own, crossed)
        ]
        assert words[0] == words[1][::-1]
        assert own.sentences[0][2] != crossed.sentences[0][2]


@settings(max_examples=40)
@given(sizes=st.lists(st.integers(1, 6), min_size=1, max_size=4), share=st.floats(0, 1))
def test_any_table_is_dealt_without_repeats_and_balanced(tmp_path, sizes, share):
    rows = [f"g{g},A {{x{g}{n}/y}} z" for g, size in enumerate(sizes) for n in range(size)]
    (tmp_path / "items.csv").write_text("\n".join(["group,pair", *rows]))
    count = max(1, round(share * len(rows)))
    options = Settings(items=tmp_path / "items.csv", trials=count)
    runs = list(map(Design(options).deal, range(12)))
    assert Design(options).deal(7) == runs[7]
    for run in runs:
        assert len({trial.pair_id for trial in scored(run)}) == count
        assert leaning(scored(run)) <= 1
    for trials in grouped(runs, lambda trial: trial.phonestheme):
        uses = Counter(trial.pair_id for trial in trials).values()
        assert max(uses) - min(uses) <= 1
    assert max(map(leaning, grouped(runs, lambda trial: trial.pair_id))) <= 2


def test_a_file_as_notepad_saves_it(tmp_path):
    text = 'Recruitment = "Prolific"\r\ncompletion_code = 123\r\nitems = "é.csv"\r\n'
    (tmp_path / "My Pilot.toml").write_text(text, "utf-8-sig")
    assert load_settings(tmp_path / "My Pilot.toml") == Settings(
        name="my-pilot", recruitment="prolific", completion_code="123", items=tmp_path / "é.csv"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trails = 3", "trails: there is no such setting"),
        ("trials = 0", "trials: Input should be greater"),
        ('recruitment = "prolific"', "needs the completion_code"),
        ("name = “curly”", "straight quotes"),
        ('name = "../up"', "name: String should match"),
        ('phonesthemes = ["zz-"]', "have no zz-"),
        ('items = "items.csv"\ntrials = 2', "too few for 2"),
        ('items = "items.csv"\ndesign = "crossed"', "needs a crossed_context"),
    ],
)
def test_a_bad_definition_names_the_cause(tmp_path, text, message):
    (tmp_path / "items.csv").write_text("pair\nA {b/c} d")
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(PhompError, match=message):
        Design(load_settings(tmp_path / "study.toml"))
