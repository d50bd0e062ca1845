"""Every text and table that phomp reads or writes."""

import csv
import gzip
import io
import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from phomp.core.encodings import read_start, read_text
from phomp.core.errors import PhompError
from phomp.core.paths import StrPath, existing_file, replacing
from phomp.core.progress import Progress, reported, silent
from phomp.core.table_rows import Fault, Layout, Row, inert, is_table, numbered_rows

if TYPE_CHECKING:
    import pandas as pd


JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".tsv", ".csv", *JSON_SUFFIXES)
SENTENCE_COLUMNS = (
    *("sentence", "transcription", "transcript", "text", "normalized_text", "raw_text"),
    *("utterance", "reference"),
)

_BAD_ROWS_NAMED = 5
_ROWS_AT_ONCE = 10_000


class EmptyTableError(PhompError):
    """A table has the right header, and nothing below it."""


def read_lines(path: StrPath) -> list[str]:
    """The lines of a text file that are not blank, with accents composed."""
    return [line for line in _composed(read_text(path)).split("\n") if line.strip()]


def read_sentences(path: StrPath) -> list[str]:
    """A text's lines or, in a table with a column of sentences, that column."""
    file = existing_file(path)
    if not has_columns(file, [[SENTENCE_COLUMNS]]):
        return read_lines(file)
    cells = read_table(file, [[SENTENCE_COLUMNS]], lambda row: first_cell(row, SENTENCE_COLUMNS))
    return [line for cell in cells for line in cell.split("\n") if line.strip()]


def first_cell(row: Row, names: Iterable[str]) -> str:
    """The cell of a column that may have any of these names."""
    return next((row[name] for name in names if name in row), "")


def read_table[T](
    path: StrPath,
    layouts: Sequence[Layout],
    convert: Callable[[Row], T],
    code_page: str | None = None,
) -> list[T]:
    """Convert each row of a CSV, TSV or JSON Lines file.

    The header is the first line that holds all the columns of one of `layouts`. Rows are keyed by
    lower-case column names. Rows for which `convert` raises `PhompError` are named by line.
    """
    name, text = Path(path).name, _composed(read_text(path, code_page))
    converted, faults = [], []
    for line, row in numbered_rows(text, layouts, name):
        try:
            if isinstance(row, Fault):
                raise PhompError(row.message)
            converted.append(convert(row))
        except PhompError as error:
            faults.append(f"line {line}: {error}")
    if faults:
        unnamed = len(faults) - _BAD_ROWS_NAMED
        rest = [f"and {unnamed} more"] if unnamed > 0 else []
        raise PhompError(
            "\n".join([f"Mend these rows of {name}:", *faults[:_BAD_ROWS_NAMED], *rest])
        )
    if not converted:
        raise EmptyTableError(f"{name} has a header but no rows.")
    return converted


def has_columns(path: Path, layouts: Sequence[Layout]) -> bool:
    """Whether a file is a table in one of `layouts`, whatever faults its rows have.

    Under another suffix it may be prose, so it needs tabs, as in Excel's Unicode text.
    """
    return is_table(read_start(path), layouts, needs_tabs=path.suffix.lower() not in TABLE_SUFFIXES)


def write_table(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV, or TSV or JSON Lines where the name says so; a name ending in .gz is gzipped."""
    if _kind(path) == ".jsonl":
        objects = (dict(zip(header, row, strict=True)) for row in rows)
        _save(path, "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in objects))
    else:
        _save_csv(path, header, (map(inert, row) for row in rows))


def write_frame(path: StrPath, frame: "pd.DataFrame", progress: Progress = silent) -> None:
    """As CSV or TSV. A column of numbers is taken whole."""

    def cells(column: "pd.Series") -> Iterable[object]:
        if column.dtype.kind in "biuf":
            return column.astype(object).mask(column.isna(), "").tolist()
        return map(inert, column.tolist())

    def rows() -> Iterator[tuple]:
        starts = range(0, len(frame), _ROWS_AT_ONCE)
        for start in reported(starts, progress, f"Writing {Path(path).name}"):
            part = frame.iloc[start : start + _ROWS_AT_ONCE]
            yield from zip(*(cells(column) for _, column in part.items()), strict=True)

    _save_csv(path, list(frame.columns), rows())


def _save_csv(path: StrPath, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if _kind(path) == ".tsv" else ",", lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    _save(path, text.getvalue())


def _save(path: StrPath, text: str) -> None:
    name = Path(path).name.lower()
    # Without a byte-order mark, Excel reads a CSV file in the local code page.
    data = text.encode("utf-8-sig" if name.endswith(".csv") and not text.isascii() else "utf-8")
    with replacing(path) as draft:
        draft.write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)


def _kind(path: StrPath) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
