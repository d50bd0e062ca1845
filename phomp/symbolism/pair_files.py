"""Read and write sets of pairs."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache

from phomp.core.errors import PhompError
from phomp.core.paths import ASSETS, StrPath
from phomp.core.table_rows import Row
from phomp.core.tables import read_table, write_table
from phomp.symbolism.inventory import shipped_inventory
from phomp.symbolism.pairs import Context, MinimalPair, tidy

SHIPPED_PAIRS = ASSETS / "pairs.tsv.gz"

_LAYOUTS = [("pair",), ("control", "treatment"), ("sentence_good", "sentence_bad")]
_MEANT_AS_CONTEXT = re.compile(
    r"(?!wrong_|crossed_)(?:.+_)?(?:context|sentence|frame|carrier|before|after)(?:_left|_right)?"
)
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

    spellings: dict[str, str] = {name.casefold(): name for name in shipped_inventory()}

    @cache
    def group(cell: str | None) -> str | None:
        """Spreadsheets add capitals and long dashes, and take -ash for a formula."""
        name = re.sub("[‐‑–—−]|^=-", "-", cell or "")
        return spellings.setdefault(name.casefold(), name) or None

    def convert(row: Row) -> MinimalPair:
        return replace(
            _pair(row),
            phonestheme=group(row.get("phonestheme") or row.get("group") or row.get("uid")),
            treatment_phonestheme=group(row.get("treatment_phonestheme")),
            wrong_context=borrowed(row.get("wrong_context")),
            crossed_context=borrowed(row.get("crossed_context")),
        )

    return read_table(path, _LAYOUTS, convert)


@lru_cache(maxsize=16)
def _context_columns(header: tuple[str, ...]) -> list[str]:
    return list(filter(_MEANT_AS_CONTEXT.fullmatch, header))


def _pair(row: Row) -> MinimalPair:
    if "sentence_good" in row and "sentence_bad" in row:
        return MinimalPair.from_sentences(row["sentence_good"], row["sentence_bad"])
    if "control" not in row or "treatment" not in row:
        return MinimalPair.parse(row["pair"])
    contexts = {name: row[name] for name in _context_columns(tuple(row)) if row[name]}
    if framed := [cell for cell in contexts.values() if "{}" in cell]:
        return MinimalPair.parse(
            framed[0].replace("{}", f"{{{row['control']}/{row['treatment']}}}")
        )
    left, right = (row.get(side, row.get(f"{side}_context")) for side in ("left", "right"))
    if left is not None or right is not None:
        parts = (left or "", row["control"], row["treatment"], right or "")
        before, control, treatment, after = map(tidy, parts)
        return MinimalPair(before, control, treatment, after)
    if "{" in row.get("pair", ""):  # otherwise that column numbers the pairs
        return MinimalPair.parse(row["pair"])
    unread = [name for name, cell in contexts.items() if not cell.isdigit()]
    if unread and " " not in row["control"] + row["treatment"]:
        raise PhompError(
            f"The {unread[0]} needs a {{}} where the word goes. Or name two columns left and right."
        )
    return MinimalPair.from_sentences(row["control"], row["treatment"])
