"""Read and write sets of pairs."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from phomp.core.errors import PhompError
from phomp.core.paths import ASSETS, StrPath
from phomp.core.tables import Row, read_table, write_table
from phomp.symbolism.pairs import Context, MinimalPair, tidy

SHIPPED_PAIRS = ASSETS / "pairs.tsv.gz"

_LAYOUTS = [("pair",), ("control", "treatment"), ("sentence_good", "sentence_bad")]
_COLUMNS = (
    "id",
    "phonestheme",
    "treatment_phonestheme",
    "left",
    "control",
    "treatment",
    "right",
    "wrong_context",
    "crossed_context",
)


def load_pairs(path: StrPath | None = None) -> list[MinimalPair]:
    """The shipped set, or the pairs in a CSV, TSV or JSON Lines file."""
    return list(_shipped()) if path is None else _read(path)


def save_pairs(pairs: Iterable[MinimalPair], path: StrPath) -> None:
    """Write generated pairs in the format that the file's name asks for."""
    rows = ([str(getattr(pair, column) or "") for column in _COLUMNS] for pair in pairs)
    write_table(path, _COLUMNS, rows)


@cache
def shipped_by_phonestheme() -> dict[str, list[MinimalPair]]:
    groups: dict[str, list[MinimalPair]] = {}
    for pair in _shipped():
        groups.setdefault(str(pair.phonestheme), []).append(pair)
    return groups


@cache
def _shipped() -> list[MinimalPair]:
    return _read(SHIPPED_PAIRS)


def _read(path: StrPath) -> list[MinimalPair]:
    @cache  # thousands of pairs share a context
    def borrowed(text: str | None) -> Context | None:
        return Context.parse(text) if text else None

    def convert(row: Row) -> MinimalPair:
        return replace(
            _pair(row),
            phonestheme=row.get("phonestheme") or row.get("group") or row.get("uid") or None,
            treatment_phonestheme=row.get("treatment_phonestheme") or None,
            wrong_context=borrowed(row.get("wrong_context")),
            crossed_context=borrowed(row.get("crossed_context")),
        )

    return read_table(path, _LAYOUTS, convert)


def _pair(row: Row) -> MinimalPair:
    if "sentence_good" in row and "sentence_bad" in row:
        return MinimalPair.from_sentences(row["sentence_good"], row["sentence_bad"])
    if "control" not in row or "treatment" not in row:
        return MinimalPair.parse(row["pair"])
    if "left" in row or "right" in row:
        parts = (row.get(column, "") for column in ("left", "control", "treatment", "right"))
        left, control, treatment, right = map(tidy, parts)
        return MinimalPair(left, control, treatment, right)
    if "{}" in row.get("context", ""):
        words = f"{{{row['control']}/{row['treatment']}}}"
        return MinimalPair.parse(row["context"].replace("{}", words))
    if "{" in row.get("pair", ""):  # otherwise that column numbers the pairs
        return MinimalPair.parse(row["pair"])
    if row.get("context") and " " not in row["control"] + row["treatment"]:
        raise PhompError("The context needs a {} where the word goes.")
    return MinimalPair.from_sentences(row["control"], row["treatment"])
