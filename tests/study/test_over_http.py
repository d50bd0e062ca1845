"""The real server, in a process of its own."""

import shutil
import threading
import time

import httpx
import pytest

from phomp.study.export import study_data
from phomp.study.running import PROLIFIC_IDS, Study
from phomp.study.settings import load_settings
from phomp.study.simulate import Crowd
from tests.browser.serving import SECRET, free_port, serving

WHO = {"query": dict.fromkeys(PROLIFIC_IDS, "5f8a"), "browser": "any-browser"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prolific")
    (folder / "paid.toml").write_text(
        'recruitment = "prolific"\ncompletion_code = "C0DE"\ntrials = 2'
    )
    with serving(folder, PHOMP_STUDY=str(folder / "paid.toml"), PHOMP_SECRET=SECRET) as server:
        yield httpx.Client(base_url=server.url)


def test_the_browser_learns_neither_the_control_nor_the_code_early(client):
    state = client.post("study/api/join", json=WHO).json()
    assert set(state) == {"run", "answered", "trials"}
    assert {key for trial in state["trials"] for key in trial} == {
        "question",
        "sentences",
        "is_practice",
    }
    page = client.get("study").text
    assert not any(telling in page for telling in ("C0DE", "phonestheme"))

    answers = [{"number": number, "side": "a", "rt_ms": 9, "input": "key"} for number in range(4)]
    ending = WHO | {"run": state["run"], "first_language": "Welsh"}
    early = client.post("study/api/save", json=ending | {"answers": answers[:2] + answers[3:]})
    assert early.json() == {"run": state["run"], "answered": 2}
    done = client.post("study/api/save", json=ending | {"answers": answers}).json()
    assert done["return_url"] == "https://app.prolific.com/submissions/complete?cc=C0DE"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (WHO | {"query": {}}, 409),
        (WHO | {"simulated": True}, 409),
        (WHO | {"answers": [{"side": "c"}]}, 400),
        (WHO | {"run": "x" * 300_000}, 403),
    ],
    ids=["no ids", "simulated", "malformed", "huge"],
)
def test_a_bad_request_gets_a_plain_refusal(client, body, status):
    response = client.post("study/api/join", json=body)
    assert (response.status_code, list(response.json())) == (status, ["problem"])


@pytest.mark.parametrize("action", ["view", "export", "erase", "close", "verdict", "power"])
def test_the_researchers_handlers_need_the_secret(client, action):
    for body in ({}, {"secret": SECRET + "é"}):
        assert client.post(f"study/results/{action}", json=body).status_code == 403


def test_the_tabs_and_the_api_come_back_only_while_the_study_is_closed(client):
    def statuses():
        return {client.get(path).status_code for path in ("config", "gradio_api/info")}

    assert statuses() == {404}
    assert client.get("?PROLIFIC_PID=1").headers["location"] == "study?PROLIFIC_PID=1"
    client.post("study/results/close", json={"secret": SECRET, "closed": True})
    assert statuses() == {200}
    assert "has not turned these jobs on" in client.get("config").text  # though on 127.0.0.1
    client.post("study/results/close", json={"secret": SECRET, "closed": False})
    assert statuses() == {404}


def test_a_kill_and_a_lost_database_lose_and_double_no_answer(tmp_path):
    (tmp_path / "durable").mkdir()
    (tmp_path / "trial.toml").write_text(
        'simulated = true\ndurable_folder = "durable"\ntrials = 12'
    )
    settings, port = load_settings(tmp_path / "trial.toml"), free_port()
    crowd = Crowd(settings, people=10, pace_s=0.1)
    taking = threading.Thread(
        target=crowd.take_study, args=[f"http://127.0.0.1:{port}"], daemon=True
    )
    taking.start()
    for answers, loses_database in ((30, False), (80, True), (140, False)):
        with serving(tmp_path, port, PHOMP_STUDY=str(tmp_path / "trial.toml")):  # ends in kill -9
            while taking.is_alive() and (len(crowd.acknowledged) < answers or answers == 140):
                time.sleep(0.01)
        if loses_database:
            shutil.rmtree(tmp_path / "data")
    trials = study_data(Study(settings)).trials
    assert len(trials) == 140
    assert {
        (t.participant, t.number - 1): t.chosen_side for t in trials.itertuples()
    } == crowd.acknowledged
    assert (len(set(crowd.codes)), trials.simulated.all()) == (10, True)
