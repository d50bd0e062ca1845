"""The ARPA text format."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from phomp.core.errors import PhompError
from phomp.core.ngram.levels import MARKERS, MAX_ORDER, Level, Unit

_CHARACTER_MARK = "# unit: char"
_SECTION = re.compile(r"\n\\(\d+)-grams:[ \t]*(?=\n)")
_MISSING_MARKER_LOG10 = -100.0  # what KenLM gives a model that has no <unk>
_ROWS_AT_ONCE = 100_000


def format_arpa(tokens: Sequence[str], levels: Sequence[Level], unit: Unit) -> Iterator[str]:
    """The file's text, in pieces."""
    yield f"{_CHARACTER_MARK}\n\\data\\\n" if unit == "char" else "\\data\\\n"
    yield from (f"ngram {n}={len(level.keys)}\n" for n, level in enumerate(levels, 1))
    names = np.array(tokens, dtype=object)
    for n, level in enumerate(levels, 1):
        yield f"\n\\{n}-grams:\n"
        # Nine digits bring a float32 back unchanged.
        row = "%.9g\t" + " ".join(["%s"] * n) + ("\t%.9g\n" if n < len(levels) else "\n")
        for start in range(0, len(level.keys), _ROWS_AT_ONCE):
            rows = part = np.arange(start, min(start + _ROWS_AT_ONCE, len(level.keys)))
            columns = [level.log10_backoffs[part]] if n < len(levels) else []
            for below in reversed(levels[:n]):
                rows, last = np.divmod(below.keys[rows], len(tokens))
                columns.insert(0, names[last])
            cells = np.column_stack([level.log10_probs[part].astype(object), *columns])
            yield row * len(part) % tuple(cells.ravel())
    yield "\n\\end\\\n"


def parse_arpa(text: str, name: str) -> tuple[list[str], list[Level], Unit]:
    body, end, _ = text.rpartition("\n\\end\\")
    head, *sections = _SECTION.split(body + "\n")
    if "\\data\\" not in text:
        raise PhompError(
            f"{name} is neither an ARPA file nor a KenLM binary. "
            "If it holds sentences, give it as text to build a model from."
        )
    sizes = [int(size) for size in re.findall(r"^ngram +\d+ *= *(\d+)", head, re.MULTILINE)]
    if not end or not sizes or sections[::2] != [str(n + 1) for n in range(len(sizes))]:
        raise PhompError(f"{name} is cut short or lacks a section. Copy or build it again.")
    if len(sizes) > MAX_ORDER:
        raise PhompError(f"{name} is of order {len(sizes):,}. Build one of {MAX_ORDER} or less.")

    levels: list[Level] = []
    for n, (size, section) in enumerate(zip(sizes, sections[1::2], strict=True), 1):
        try:
            table = _read_section(section, n, size)
            if n == 1:
                table = _markers_first(table)
                tokens = pd.Index(table[1], dtype=object)
            levels.append(_level(table, tokens, levels))
        except (ValueError, pd.errors.InvalidIndexError) as error:
            reason = error if isinstance(error, PhompError) else "a line is malformed or repeated"
            raise PhompError(f"In the {n}-grams of {name}, {reason}. Build it again.") from error
    return list(tokens), levels, "char" if _CHARACTER_MARK in head else "word"


def _read_section(section: str, n: int, size: int) -> pd.DataFrame:
    """Column 0 is the probability, 1 to n are the tokens, and n + 1 is the back-off."""
    # A full first row tells the parser how many columns there are.
    table = pd.read_csv(
        io.BytesIO(("0 " * (n + 2) + section).encode()),
        sep=r"\s+",
        header=None,
        quoting=csv.QUOTE_NONE,
        keep_default_na=False,
        na_values={n + 1: [""]},
        dtype={column: object if 1 <= column <= n else np.float32 for column in range(n + 2)},
    )[1:].fillna({n + 1: 0})
    if len(table) != size:
        raise PhompError(f"there are {len(table):,} lines where the header counts {size:,}")
    if not (table[0] <= 1e-4).all() or not (table[n + 1] < np.inf).all():
        raise PhompError("a number is not the logarithm of a probability")
    table[1] = table[1].replace("<UNK>", "<unk>")
    return table


def _markers_first(unigrams: pd.DataFrame) -> pd.DataFrame:
    order = [*MARKERS, *unigrams[1][~unigrams[1].isin(MARKERS)]]
    table = unigrams.set_index(1).reindex(pd.Index(order, dtype=object, name=1))
    return table.fillna({0: _MISSING_MARKER_LOG10, 2: 0}).reset_index()


def _level(table: pd.DataFrame, tokens: pd.Index, lower: list[Level]) -> Level:
    n = len(lower) + 1
    rows = np.zeros(len(table), np.int64)
    for place in range(n):
        ids = tokens.get_indexer(table[place + 1].replace("<UNK>", "<unk>"))
        if (ids < 0).any() or (rows < 0).any():
            raise PhompError("a word or a context is missing from the lower orders")
        keys = rows * len(tokens) + ids
        rows = lower[place].find(keys) if place < n - 1 else rows
    keys, first = np.unique(keys, return_index=True)
    log10_probs = table[0].to_numpy(np.float32)[first].clip(max=0)
    return Level(keys, log10_probs, table[n + 1].to_numpy(np.float32)[first])
