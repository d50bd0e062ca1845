import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from phomp import PhompError
from phomp.core.errors import StorageError
from phomp.core.paths import data_folder
from phomp.study.export import Rules, study_data
from phomp.study.running import Study
from phomp.study.settings import Settings
from tests.study.conftest import take_part

FORMAT_1 = Path(__file__).parent / "format_1"


def everything_stored(tmp_path):
    folders = (data_folder(), tmp_path / "durable")
    return b"".join(f.read_bytes() for each in folders for f in each.rglob("*") if f.is_file())


def test_a_trial_keeps_its_first_answer_and_the_code_waits_for_the_last(open_study):
    study = open_study(completion_code="C0DE")
    assert study.completion_code(take_part(study, "Ann", stop=2)) is None
    again = take_part(open_study(), "ANN ", right=lambda trial: False)
    passed = [a.side == t.control_side for a, t in zip(again.answers, again.trials, strict=True)]
    assert passed == [True, True, False, False, False]
    assert (study.completion_code(again), len(study.store.participants())) == ("C0DE", 1)


def test_joining_at_once_keeps_the_cap_and_gives_each_person_one_slot(open_study):
    study = open_study(max_participants=5)

    def join(number):
        try:
            return study.join(study.identify({"id": str(number // 2)}, "")).slot
        except PhompError as error:
            return str(error)

    with ThreadPoolExecutor(16) as pool:
        outcomes = list(pool.map(join, range(16)))
    assert sorted(each for each in outcomes if isinstance(each, int)) == sorted([*range(5)] * 2)
    assert sum("is full" in str(each) for each in outcomes) == 6


def test_a_closed_study_lets_only_those_who_started_finish(open_study):
    take_part(study := open_study(), "early", stop=1)
    study.set_closed(True)
    shutil.rmtree(data_folder())
    assert open_study().is_under_way()
    assert take_part(open_study(), "early").finished_at
    assert not study.is_under_way()
    with pytest.raises(PhompError, match="closed"):
        take_part(study, "late")


@pytest.mark.parametrize("pid", [None, "", "{{%PROLIFIC_PID%}}"])
def test_a_prolific_study_needs_the_ids(open_study, pid):
    study = open_study(recruitment="prolific", completion_code="C0DE")
    query = {} if pid is None else {"PROLIFIC_PID": pid, "STUDY_ID": "s", "SESSION_ID": "t"}
    with pytest.raises(PhompError, match="lacks your Prolific ids"):
        study.identify(query, "browser")


def test_a_preview_counts_for_nothing(open_study):
    study = open_study(completion_code="C0DE", max_participants=1)
    assert study.completion_code(take_part(study, None)) == "PREVIEW"
    assert study_data(study).trials.empty
    assert take_part(open_study(trials=2, max_participants=1), "first").slot == 0


def test_the_items_of_a_study_with_answers_cannot_change_but_its_data_still_opens(
    open_study, tmp_path
):
    take_part(open_study(), "ann", stop=1)
    take_part(open_study(max_participants=9, texts={"debrief": "Bye."}), "bob")
    (tmp_path / "items.csv").write_text("pair\nA {b/c} d\nE {f/g} h\nI {j/k} l")
    with pytest.raises(PhompError, match="has answers"):
        take_part(open_study(), "cy")
    assert len(study_data(open_study()).trials) == 6


@pytest.mark.parametrize("lost", ["data", "durable/paper"])
def test_either_copy_restores_the_other(open_study, tmp_path, lost):
    study = open_study()
    before = [take_part(study, "ann"), take_part(study, "bob", stop=2)]
    shutil.rmtree(tmp_path / lost)
    assert open_study().store.participants() == before
    shutil.rmtree(data_folder())
    assert study.store.participants() == before


def test_an_answer_that_misses_the_durable_folder_is_not_acknowledged(open_study, tmp_path):
    take_part(study := open_study(), "ann", stop=1)
    (tmp_path / "durable").rename(tmp_path / "unmounted")
    with pytest.raises(StorageError):
        take_part(study, "ann")
    (tmp_path / "unmounted").rename(tmp_path / "durable")
    assert len(study.store.participants()[0].answers) == 1
    assert take_part(study, "ann").finished_at


def test_a_space_without_a_durable_folder_does_not_open(open_study, monkeypatch):
    monkeypatch.setenv("SPACE_ID", "owner/phomp")
    with pytest.raises(PhompError, match="wiped at each restart"):
        take_part(open_study(durable_folder=None), "ann")
    assert take_part(open_study(), "ann").finished_at


def test_erasure_leaves_no_byte_and_outlasts_an_old_database(open_study, tmp_path):
    study = open_study()
    take_part(study, "erase-me", language="Klingon")
    kept = take_part(study, "bob")
    shutil.copytree(data_folder(), tmp_path / "old")
    [file] = (f for f in tmp_path.glob("durable/paper/*") if "Klingon" in f.read_text())
    shutil.copy(file, file.with_name("synced copy.json"))
    with pytest.raises(PhompError, match="durable folder too"):
        open_study(durable_folder=None).erase("erase-me")
    assert b"Klingon" in everything_stored(tmp_path)
    study.erase("Erase-Me")
    assert b"erase-me" not in everything_stored(tmp_path)
    shutil.copytree(tmp_path / "old", data_folder(), dirs_exist_ok=True)
    assert open_study().store.participants() == [kept]
    assert b"Klingon" not in everything_stored(tmp_path)


def test_exclusions_are_shown_and_reversible(open_study):
    study = open_study()
    take_part(study, "good")
    take_part(study, "careless", right=lambda trial: trial.kind != "check")
    take_part(study, "hasty", rt_ms=200)
    take_part(study, "gone", stop=2)
    assert list(study_data(study).participants["flags"]) == ["", "attention", "speed", "unfinished"]
    assert not study_data(study, Rules(2, 0, finished_only=False)).trials.excluded.any()
    study.set_verdict("hasty", True)
    study.set_verdict("good", False)
    assert list(study_data(study).participants.excluded) == [1, 1, 0, 1]
    study.set_verdict("hasty", None)
    assert study_data(study).participants.excluded.all()


def test_the_export_is_pseudonymous_explained_and_inert(run, open_study, tmp_path):
    take_part(open_study(), "5f8a-prolific", language='=HYPERLINK("x")')
    assert run("study", "export", "--out", tmp_path / "out")[0] == 0
    files = {file.name: pd.read_csv(file) for file in (tmp_path / "out").iterdir()}
    trials = files["trials.csv"].query("kind == 'trial'")
    assert list(trials.columns[:6]) == [
        "participant",
        "kind",
        "phonestheme",
        "pair_id",
        "chose_control",
        "rt_ms",
    ]
    assert {*trials.sentence_a, *trials.sentence_b} >= {"É j l", "É k l", "'=E f h"}
    assert files["participants.csv"].first_language[0].startswith("'=")
    assert list(files["codebook.csv"].column) == [*trials, *files["participants.csv"]]
    assert not any("5f8a" in table.to_csv() for table in files.values())
    run("study", "export", "--identified", "--out", tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/participants.csv").link_id[0] == "5f8a-prolific"


@pytest.mark.parametrize("kept", ["data", "durable"])
def test_format_1_opens(tmp_path, kept):
    shutil.copytree(FORMAT_1 / kept, tmp_path / kept)
    folder = tmp_path / kept if kept == "durable" else None
    data = study_data(Study(Settings(durable_folder=folder)))
    assert list(data.participants.first_language) == ["Welsh"]
    assert list(data.trials.query("kind == 'trial'").sort_values("control").control) == ["b", "f"]


def test_the_command_closes_only_a_study_that_was_served_here(run):
    code, _, message = run("study", "close")
    assert (code, "never been served" in message) == (2, True)
    take_part(study := Study(Settings()), "someone")
    assert run("study", "close")[0] == 0
    assert study.store.state().is_closed
