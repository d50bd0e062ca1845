from pathlib import Path

import huggingface_hub
import pytest

from phomp.cli import hosting
from phomp.speech.examples import examples
from phomp.symbolism.pairs import EXAMPLE
from tests import checkpoints
from tests.stand_in_hub import serving_hub

MMS = "facebook/mms-1b-all"
LANGUAGE = next(code for code in checkpoints.MMS_ALPHABETS if code != "eng")


@pytest.fixture
def hub(monkeypatch, tmp_path, tiny_causal, tiny_mms):
    """A stand-in that has tiny default models, and an empty download cache."""
    ctc = checkpoints.ctc("wav2vec2", tmp_path)
    folders = {"ada/causal": tiny_causal("gpt2"), "ada/ctc": ctc, MMS: tiny_mms}
    with serving_hub() as hub:
        for name, folder in folders.items():
            hub.models[name] = {file.name: file.read_bytes() for file in Path(folder).iterdir()}
        constants = huggingface_hub.constants
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(hosting, "DEFAULT_MODELS", ["ada/causal"])
        monkeypatch.setattr(hosting, "DEFAULT_MODEL", "ada/ctc")
        yield hub


def test_what_was_fetched_never_asks_the_hub_again(run, hub):
    fetched = (0, f"ada/causal\nada/ctc\n{MMS} {LANGUAGE}\n")
    assert run("fetch", "--language", LANGUAGE)[:2] == fetched
    adapters = {Path(path).name for _, path in hub.requests if "adapter." in path}
    assert adapters == {f"adapter.{LANGUAGE}.safetensors"}

    hub.requests.clear()
    clip = examples()[0].path
    assert run("score", EXAMPLE, "--model", "ada/causal")[0] == 0
    assert run("transcribe", clip, "--model", MMS, "--language", LANGUAGE)[0] == 0
    assert run("fetch", "--language", LANGUAGE)[:2] == fetched
    assert not hub.requests


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "ada/misspelt"], "Check the spelling"),
        (["--language", "xyz"], "has no language"),
        (["--speech-model", MMS], "Choose one"),
    ],
)
def test_a_wrong_name_is_refused_before_any_weights_come(run, hub, arguments, message):
    code, out, err = run("fetch", *arguments)
    assert (code, out, message in err) == (2, "", True)
    assert not [path for _, path in hub.requests if path.endswith(".safetensors")]
