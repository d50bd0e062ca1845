import functools
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from phomp.cli import main
from tests import checkpoints

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def corpus():
    """The folder of real speech and text, which is not part of the repository."""
    folder = Path(os.environ.get("PHOMP_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set PHOMP_TEST_DATA to the evaluation data")
    return folder


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PHOMP_DATA", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def tiny_causal(tmp_path_factory):
    """The folder of a random checkpoint of an architecture."""
    return functools.cache(lambda kind: checkpoints.causal(kind, tmp_path_factory.mktemp(kind)))


@pytest.fixture(scope="session")
def tiny_mms(tmp_path_factory):
    return checkpoints.mms(tmp_path_factory.mktemp("mms"))


@pytest.fixture
def run(capsys):
    """Run a command; gives its exit code, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return (stopped.value.code, *capsys.readouterr())

    return run
