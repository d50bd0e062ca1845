"""All that a deployment sends. Putting it together needs no token and no network."""

import json
import os
import re
from dataclasses import dataclass

import tomlkit

from phomp.core.errors import PhompError
from phomp.core.paths import StrPath
from phomp.hosting.shipped import shipped_files
from phomp.study.design import Design
from phomp.study.settings import Settings, load_settings, researcher_secret
from phomp.symbolism.pair_files import load_pairs
from phomp.symbolism.pairs import MinimalPair

STUDY_FILE, ITEMS_FILE = "study/study.toml", "study/items.jsonl"
SECRET, COMPLETION_CODE = "PHOMP_SECRET", "PHOMP_COMPLETION_CODE"
_HUB_TOKEN = re.compile(rb"hf_[A-Za-z0-9]{30}")


@dataclass(frozen=True, repr=False)
class Upload:
    files: dict[str, bytes]
    """Public, by their paths in the Space."""
    secrets: dict[str, str]


def prepare_upload(study: StrPath | None = None) -> Upload:
    """The app, with this file's study or that of `PHOMP_STUDY`, and `PHOMP_SECRET`."""
    settings, secret = load_settings(study), researcher_secret()
    files = _study_files(settings) if study or os.environ.get("PHOMP_STUDY") else {}
    files |= shipped_files()
    for name, content in files.items():
        if _HUB_TOKEN.search(content) or (secret and secret.encode() in content):
            raise PhompError(
                f"{name} would be public, and holds a Hub token or your {SECRET}. Take it out."
            )
    secrets = {SECRET: secret, COMPLETION_CODE: settings.completion_code}
    return Upload(dict(sorted(files.items())), {key: each for key, each in secrets.items() if each})


def _study_files(settings: Settings) -> dict[str, bytes]:
    """Written afresh, so that comments, local paths and a table's other columns stay behind."""
    Design(settings)  # on a Space, the first to hear of a fault would be a participant
    code = settings.completion_code
    if code and any(re.search(rf"\b{re.escape(code)}\b", text) for _, text in settings.texts):
        raise PhompError(
            "The study's texts would be public, and hold its completion code. Take it out: "
            "the last page shows it."
        )
    values = settings.model_dump(
        mode="json", exclude_unset=True, exclude={"completion_code", "durable_folder", "items"}
    )
    files = {}
    if settings.items:
        values["items"] = ITEMS_FILE.rpartition("/")[2]
        files[ITEMS_FILE] = "".join(map(_json_line, load_pairs(settings.items))).encode()
    return files | {STUDY_FILE: tomlkit.dumps(values).encode()}


def _json_line(pair: MinimalPair) -> str:
    # Only the notation keeps spacing as in "un{kind/fair}", and only columns can hold a slash.
    parts = () if pair.unusual_spacing else ("left", "control", "treatment", "right")
    columns = (*parts, "phonestheme", "treatment_phonestheme", "wrong_context", "crossed_context")
    row = {column: str(getattr(pair, column) or "") for column in columns}
    return json.dumps(row if parts else {"pair": str(pair), **row}, ensure_ascii=False) + "\n"
