"""The docs' examples run. Blocks marked `sh` or `python` need nothing but the repository."""

import re
import shlex
import textwrap

import pytest
import typer

from phomp.cli import commands
from phomp.study.settings import load_settings
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    (tmp_path / "assets").symlink_to(ROOT / "assets")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples(page, workplace):
    exec("import phomp\n" + "\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda p: p.name)
def test_commands(page, workplace, run):
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "phomp"
        code, _, message = run(*arguments)
        assert code == 0, (line, message)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_commands_that_need_a_users_files_have_the_right_options(page):
    for line in "".join(blocks(page, "console")).replace("\\\n", "").splitlines():
        if "phomp" in (words := shlex.split(line, comments=True)):
            command, rest = typer.main.get_command(commands), words[words.index("phomp") + 1 :]
            while hasattr(command, "commands"):
                command = command.commands[rest.pop(0)]
            command.make_context("phomp", rest)


def test_the_example_study_file_loads(tmp_path):
    (example,) = re.findall("```toml\n(.*?)```", (ROOT / "docs/study.md").read_text(), re.DOTALL)
    (tmp_path / "paid.toml").write_text(textwrap.dedent(example))
    assert "ethics board" in load_settings(tmp_path / "paid.toml").texts.consent


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
