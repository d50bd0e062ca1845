import os
import re
import subprocess
import sys

import huggingface_hub
import pytest

from phomp import load_pairs
from phomp.hosting import shipped
from phomp.study.design import Design
from phomp.study.settings import load_settings
from phomp.ui import offered
from tests.browser.serving import free_port
from tests.conftest import ROOT
from tests.stand_in_hub import Space, serving_hub

NAME, BUCKET = "ada/lab", "ada/lab-data"
SECRET, CODE = "kept from everyone", "C1HIDDEN"
MOUNT = {"type": "bucket", "source": BUCKET, "mountPath": "/data"}
PHOMP = {"phomp/__init__.py": b""}


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    with serving_hub() as hub:
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_TOKEN", "stand-in")
        monkeypatch.setenv("PHOMP_SECRET", SECRET)
        yield hub


@pytest.fixture
def study(tmp_path):
    rows = "Pair;Group;Rater\nA {glim/snim} – fell.;gl-;Grace\nIt is un{glarn/snarn}ed.;sn-;Grace\n"
    (tmp_path / "mine.csv").write_text(rows, "utf-16")
    (tmp_path / "Paid.toml").write_text(
        f"# the secret is {SECRET}\nrecruitment = 'prolific'\nCompletion_Code = '{CODE}'\n"
        "items = 'mine.csv'\ndurable_folder = 'answers'\n[texts]\ntitle = 'Quel \"mot\" ça ?'\n",
        "utf-8-sig",
    )
    return tmp_path / "Paid.toml"


def unpack(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def test_a_new_space_gets_the_same_study_and_its_secrets_only_as_secrets(
    run, hub, study, tmp_path, monkeypatch
):
    code, out, err = run("deploy", NAME, "--study", study)
    assert (code, out) == (0, f"{hub.url}/spaces/{NAME}\n")
    space = hub.spaces[NAME]
    assert (space.hardware, space.volumes, hub.buckets) == ("zero-a10g", [MOUNT], {BUCKET: True})
    assert space.secrets == {"PHOMP_SECRET": SECRET, "PHOMP_COMPLETION_CODE": CODE}
    assert space.files["assets/pairs.tsv.gz"] == (ROOT / "assets/pairs.tsv.gz").read_bytes()
    public = b"".join([*space.files.values(), err.encode()])
    assert not [each for each in (SECRET, CODE, str(tmp_path)) if each.encode() in public]
    assert b"Grace" not in space.files["study/items.jsonl"]

    here = load_settings(study)
    monkeypatch.chdir(unpack(space.files, tmp_path / "space"))
    for key, value in (space.variables | space.secrets).items():
        monkeypatch.setenv(key, value)
    there = load_settings()
    assert str(there.durable_folder) == "/data"
    assert there == here.model_copy(
        update={"items": there.items, "durable_folder": there.durable_folder}
    )
    assert load_pairs(there.items) == load_pairs(here.items)
    assert Design(there).hash == Design(here).hash


def test_an_update_removes_stale_code_and_keeps_the_rest(run, hub, study, monkeypatch):
    run("deploy", NAME, "--study", study, "--hardware", "cpu", "--bucket", "ada/other")
    space = hub.spaces[NAME]
    space.files |= {"packages.txt": b"mine", "models/mine/config.json": b"{}"}
    before = dict(space.files)
    space.files |= {"phomp/old.py": b"", "app.py": b"old"}
    hub.requests.clear()
    monkeypatch.setenv("PHOMP_SECRET", "meant for another server")
    assert "Kept the Space's PHOMP_SECRET. --replace-secret" in run("deploy", NAME)[2]
    assert space.files == before
    assert (space.secrets["PHOMP_SECRET"], space.hardware) == (SECRET, "cpu-basic")
    assert not [path for path in hub.changes if re.search("bucket|volume|variable", path)]

    study.write_text("")
    run("deploy", NAME, "--study", study, "--replace-secret", "--hardware", "zerogpu")
    assert space.secrets == {"PHOMP_SECRET": "meant for another server"}  # and no old code
    assert (space.hardware, set(before) - set(space.files)) == ("zero-a10g", {"study/items.jsonl"})


def test_a_failed_upload_leaves_the_running_study_its_code(run, hub, study):
    run("deploy", NAME, "--study", study)
    study.write_text("completion_code = 'THENEXT'")
    hub.refusals[f"/api/spaces/{NAME}/commit/main"] = 500
    assert run("deploy", NAME, "--study", study)[0] == 2
    assert hub.spaces[NAME].secrets["PHOMP_COMPLETION_CODE"] == CODE


def test_a_deployment_that_broke_off_can_be_run_again_and_keeps_other_volumes(run, hub):
    models = {"type": "model", "source": "ada/model", "mountPath": "/models"}
    hub.spaces[NAME] = Space(volumes=[models])
    hub.refusals[f"/api/spaces/{NAME}/commit/main"] = 500
    assert run("deploy", NAME)[0] == 2
    hub.refusals.clear()
    assert run("deploy", NAME)[0] == 0
    assert hub.spaces[NAME].volumes == [models, MOUNT]


@pytest.mark.parametrize(
    ("space", "buckets", "arguments", "message"),
    [
        (None, {BUCKET: False}, [], "is public"),
        (Space(PHOMP, volumes=[MOUNT | {"source": "a/b"}]), {"a/b": False}, [], "a/b is public"),
        (Space({"app.py": b"mine"}), {}, [], "holds another app"),
        (Space(sdk="static"), {}, [], "holds another app"),
        (Space(PHOMP, volumes=[MOUNT]), {BUCKET: True}, ["--bucket", "a/b"], "keeps its answers"),
        (Space(PHOMP, volumes=[MOUNT | {"readOnly": True}]), {}, [], "cannot write answers"),
        (None, {}, ["--bucket", "data"], "owner/name"),
    ],
)
def test_a_refusal_changes_nothing(run, hub, space, buckets, arguments, message):
    hub.spaces, hub.buckets = {NAME: space} if space else {}, buckets
    code, _, err = run("deploy", NAME, *arguments)
    assert (code, err.count("\n"), hub.changes) == (2, 1, [])
    assert message in err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"texts.consent = 'Ask for {SECRET}.'", "would be public"),
        (f"practice = ['A {{a/b}} hf_{'x' * 34}.']", "Hub token"),
        (f"completion_code = '{CODE}'\ntexts.debrief = 'Type {CODE}.'", "completion code"),
        ("items = '.env'", "needs a header row"),
        (f"secret = '{SECRET}'", "no such setting"),
    ],
)
def test_a_study_that_would_leak_is_refused(run, hub, tmp_path, text, message):
    unpack({"study.toml": text.encode(), ".env": b"KEY=value"}, tmp_path)
    code, _, err = run("deploy", NAME, "--study", tmp_path / "study.toml")
    assert (code, hub.requests) == (2, [])
    assert message in err


@pytest.mark.parametrize(("status", "advice"), [(402, "--hardware zerogpu"), (403, "may write")])
def test_the_hubs_refusal_comes_with_advice(run, hub, status, advice):
    hub.refusals["/api/repos/create"] = status
    code, _, err = run("deploy", NAME)
    assert (code, "Not for you" in err, advice in err) == (2, True, True)


def test_only_a_dry_run_works_without_a_token(run, hub, study, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "get_token", lambda: None)
    code, out, err = run("deploy", NAME, "--study", study, "--dry-run")
    assert code == 0
    assert {"app.py", "study/study.toml", "phomp/cli/hosting.py"} < set(out.splitlines())
    assert "PHOMP_SECRET, PHOMP_COMPLETION_CODE" in err
    assert "hf auth login" in run("deploy", NAME)[2]
    assert not hub.requests


def test_all_that_the_project_ships_goes_up_and_no_stray_file(tmp_path, monkeypatch):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a checkout")
    command = ["git", "ls-files", "phomp", "assets", "models"]
    tracked = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    strays = [
        "phomp/.env",
        "phomp/study/paper.sqlite",
        "phomp/ui/static/.token",
        "phomp/study/p1.json",
        "assets/trials.csv",
        "assets/examples/my_voice.flac",
        "assets/results/paper/participants.csv",
        "models/adapted/config.json",
        "models/tiny-subword/token.json",
    ]
    unpack(dict.fromkeys(tracked + strays, b""), tmp_path)
    monkeypatch.setattr(shipped, "_FOLDERS", {name: tmp_path / name for name in shipped._FOLDERS})
    files = shipped.shipped_files()
    assert set(files) == {*tracked, "app.py", "README.md", "requirements.txt", "LICENSE"}
    assert files["app.py"].decode() == (ROOT / "app.py").read_text()


def test_the_front_matter_names_the_pinned_gradio():
    files = shipped.shipped_files()
    card = huggingface_hub.SpaceCard(files["README.md"].decode()).data
    assert f"gradio=={card.sdk_version}" in files["requirements.txt"].decode().splitlines()
    assert (card.sdk, card.python_version, card.app_file) == ("gradio", "3.12", "app.py")
    assert len(card["short_description"]) <= 60


def test_the_owner_sets_the_lists_of_models(monkeypatch):
    assert "EleutherAI/pythia-1b" in offered.causal_models()
    monkeypatch.setenv("PHOMP_MODELS", "distilbert/distilgpt2")
    monkeypatch.setenv("PHOMP_SPEECH_MODELS", "ada/luganda=Luganda")
    assert offered.causal_models() == {"distilbert/distilgpt2": "DistilGPT-2"}
    assert offered.speech_models() == {"ada/luganda": "Luganda"}


def test_on_zero_gpu_a_function_is_marked_and_jobs_can_queue(tmp_path):
    (tmp_path / "spaces.py").write_text(
        "from gradio import Blocks\nmarked = []\nGPU = marked.append\n"
    )
    script = """
import os, phomp.ui, gradio, spaces
print(len(spaces.marked), os.environ["PHOMP_DEVICE"], gradio.Blocks()._queue.max_size)
"""
    variables = {"SPACES_ZERO_GPU": "true", "PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | variables)
    assert printed.split() == [b"1", b"cpu", b"None"]


@pytest.mark.parametrize(("first_import", "is_hooked"), [("gradio", True), ("phomp.ui", False)])
def test_a_space_starts_no_hot_reloading_whose_hook_can_deadlock(tmp_path, first_import, is_hooked):
    files = {
        "spaces/__init__.py": "",
        "spaces/reloading.py": "def start_reload_server(**_): print('hooked')",
        "spaces-1.0.dist-info/METADATA": "Name: spaces\nVersion: 1.0",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    script = f"""
import {first_import}, gradio
with gradio.Blocks(analytics_enabled=False) as app:
    pass
app.launch(server_port={free_port()}, prevent_thread_lock=True, ssr_mode=False)
app.server.watch_thread.join()
"""
    variables = {"SYSTEM": "spaces", "SPACE_ID": NAME, "PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | variables)
    assert (b"hooked" in printed) == is_hooked
