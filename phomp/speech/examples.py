"""The synthesised example clips."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from phomp.core.paths import ASSETS
from phomp.core.tables import read_table

EXAMPLES_FOLDER = ASSETS / "examples"


class Example(NamedTuple):
    title: str
    path: Path
    sentence: str


@cache
def examples() -> list[Example]:
    return read_table(
        EXAMPLES_FOLDER / "examples.tsv",
        [("title", "path", "sentence")],
        lambda row: Example(row["title"], EXAMPLES_FOLDER / row["path"], row["sentence"]),
    )
