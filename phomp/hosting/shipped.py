"""The app's own files as a Space holds them, from a checkout or from an installed wheel."""

import re
from importlib import metadata
from pathlib import Path

from phomp.core.paths import ASSETS, MODELS
from phomp.speech.examples import examples
from phomp.symbolism.scores import TINY_MODELS

_PACKAGE = Path(__file__).resolve().parents[1]
_FOLDERS = {"phomp": _PACKAGE, "assets": ASSETS, "models": MODELS}
# A checkout can hold anything, so nothing goes up that is not named here.
_ALLOWED = re.compile(
    rf"""
    phomp/(?!assets/|models/)(\w+/)*(\w+\.py|(templates|static)/\w+\.(html|css|js|svg))
    | assets/(english\.txt|offensive\.txt|inventory\.tsv|pairs\.tsv\.gz)
    | assets/contexts/(initial|final)\.tsv
    | assets/papers/(ctc_tables|phonesthemes_table4)\.csv
    | assets/examples/(examples\.tsv|{"|".join(re.escape(each.path.name) for each in examples())})
    | assets/results/(languages\.csv|[\w.-]+/(record\.json|scores\.npz|summary\.csv))
    | models/({"|".join(TINY_MODELS)})/(
        model\.safetensors|(config|generation_config|tokenizer|tokenizer_config|training)\.json
    )
    | models/(({"|".join(TINY_MODELS)})/)?README\.md
    """,
    re.VERBOSE,
)
_APP = '''"""Serve the phomp app."""

from phomp.cli import main

if __name__ == "__main__":
    main(["app"])
'''


def is_shipped(name: str) -> bool:
    """Whether a path in a Space is of a kind that phomp puts there."""
    return bool(_ALLOWED.fullmatch(name))


def shipped_files() -> dict[str, bytes]:
    """Each file's content, by its path in the Space."""
    found = {
        f"{name}/{file.relative_to(folder).as_posix()}": file
        for name, folder in _FOLDERS.items()
        for file in folder.rglob("*")
    }
    readme, requirements, licence = _project_texts()
    texts = {
        "app.py": _APP,
        "README.md": readme.partition("\n```")[0],  # the rest links to pages that stay behind
        "requirements.txt": requirements,
        "LICENSE": licence,
    }
    files = {name: file.read_bytes() for name, file in found.items() if is_shipped(name)}
    return files | {name: text.encode() for name, text in texts.items()}


def _project_texts() -> list[str]:
    """The README, the requirements and the licence, which a wheel keeps in its metadata."""
    if ASSETS.parent != _PACKAGE:
        names = ("README.md", "requirements.txt", "LICENSE")
        return [(_PACKAGE.parent / name).read_text("utf-8") for name in names]
    wheel = metadata.distribution("phomp")
    requirements = [
        re.sub(r"(;| and) extra == .*", "\n", line).strip()
        for line in wheel.requires or ()
        if not re.search("extra == .dev.", line)
    ]
    readme = (wheel.read_text("METADATA") or "").partition("\n\n")[2]
    return [readme, "\n".join(requirements) + "\n", wheel.read_text("licenses/LICENSE") or ""]
