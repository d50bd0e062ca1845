import subprocess
import sys
import tomllib

from tests.conftest import ROOT


def test_requirements_list_the_dependencies_and_the_extras():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    listed = (ROOT / "requirements.txt").read_text().splitlines()[1:]
    assert sorted(listed) == sorted(project["dependencies"] + extras["space"] + extras["phonemes"])


def test_decoding_needs_neither_torch_nor_the_papers_engine():
    program = """
import sys
sys.modules.update(kenlm=None, pyctcdecode=None, torch=None)
import numpy, phomp
print(phomp.Decoder.open_vocabulary(["", "a"], ["a"]).decode(numpy.log([[0.1, 0.9]])).text)
try:
    phomp.Decoder(["", "a"], engine="pyctcdecode")
except phomp.PhompError as error:
    print(error)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.startswith("a\n")
    assert "pip install --no-deps pyctcdecode" in printed
