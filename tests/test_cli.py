import json
import os
import socket
import subprocess
import sys

import gradio
import pytest

from phomp import MinimalPair, NgramModel, Scorer, generate_pairs, load_pairs
from phomp.symbolism.pairs import EXAMPLE
from tests.test_transcribe import CLEAR, SAID


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_score(run, tiny_causal):
    model = tiny_causal("gpt2")
    expected = Scorer(model).score([MinimalPair.parse(EXAMPLE)]).iloc[0].to_dict()
    code, out, _ = run("score", EXAMPLE, "--model", model, "--json")
    assert (code, json.loads(out)) == (0, {"model": model, "pair": EXAMPLE, **expected})
    sentences = [side.text for side in MinimalPair.parse(EXAMPLE).sentences]
    assert f"{expected['gloss_control']:.3f}" in run("score", *sentences, "--model", model)[1]


def test_generate(run, tmp_path):
    run("generate", "--seed", 3, "--per-phonestheme", 2, "--out", tmp_path / "pairs.csv")
    assert load_pairs(tmp_path / "pairs.csv") == generate_pairs(3, 2)


def test_lm_then_transcribe_goes_on_past_a_broken_file(run, tmp_path):
    text, arpa = tmp_path / "text.txt", tmp_path / "lm.arpa"
    text.write_text(SAID.lower())
    assert run("lm", text, "--order", 3, "--out", arpa)[:2] == (0, "")
    assert NgramModel.load(arpa).order == 3
    code, out, err = run("transcribe", text, CLEAR, "--text", text, "--lm", arpa, "--json")
    assert (code, json.loads(out)["path"]) == (2, str(CLEAR))
    assert json.loads(out)["transcripts"]["custom"] == SAID
    assert "text.txt" in err


@pytest.mark.parametrize("share", [True, False])
def test_app_is_private_unless_shared(run, monkeypatch, share):
    given = {}
    monkeypatch.setattr(gradio.Blocks, "launch", lambda app, **all: given.update(all, app=app))
    run("app", *["--share"] * share)
    assert (given["share"], given["server_name"]) == (share, "127.0.0.1")
    assert not given["app"].analytics_enabled
    [own_models] = [b for b in given["app"].blocks.values() if b.elem_id == "pair-models"]
    assert own_models.visible != share


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score", "no pair"], "not a pair yet"),
        (["score", EXAMPLE, "--model", "no such model!"], "neither a folder nor a model name"),
        (["transcribe", "missing.wav"], "no file at missing.wav"),
        (["transcribe", CLEAR, "--beam-width", 0], "beam width"),
        (["lm", CLEAR, "--out", "never.arpa"], "not plain text"),
        (["generate", "--per-phonestheme", 1, "--out", "."], "not a file"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(run, arguments, message):
    code, out, err = run(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_with_no_network_a_cached_model_works_and_another_gets_one_message():
    Scorer("distilbert/distilgpt2")
    with socket.socket() as nobody_listens:
        nobody_listens.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{nobody_listens.getsockname()[1]}"
        models = ["--model", "distilbert/distilgpt2", "--model", "owner/unseen"]
        done = python("-m", "phomp", "score", EXAMPLE, *models, HF_ENDPOINT=hub, NO_PROXY="*")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "gloss" in done.stdout
    assert "cannot be reached" in done.stderr


def test_help_and_the_first_page_do_not_wait_for_torch():
    script = "import sys, phomp.cli, phomp.ui.server as s; s.build(local=True); print(*sys.modules)"
    modules = set(python("-c", script).stdout.split())
    assert "gradio" in modules
    assert not modules & {"torch", "transformers", "librosa", "numba"}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["benchmark", "--model", "tiny-character", "--per-phonestheme", 1], "records.json"),
        (["study", "results"], "summary.csv"),
        (["study", "export"], "participants.csv"),
    ],
)
def test_a_command_replaces_its_own_results_and_no_other_file(
    run, tmp_path, monkeypatch, command, name
):
    monkeypatch.setenv("HOME", str(tmp_path))
    (mine := tmp_path / name).write_text("mine")
    code, _, message = run(*command, "--out=~")
    assert (code, mine.read_text()) == (2, "mine")
    assert "would replace" in message
    assert [run(*command, "--out=~/new")[0] for _ in range(2)] == [0, 0]
    assert list((tmp_path / "new").iterdir())


def test_a_tilde_does_not_hide_that_the_output_is_the_input(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (text := tmp_path / "text.txt").write_text("a b")
    assert run("lm", "~/text.txt", "--out", text)[0] == run("lm", text, "--out=~/text.txt")[0] == 2
    assert text.read_text() == "a b"
