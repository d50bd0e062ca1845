"""Every text and table that phomp reads or writes."""

import csv
import gzip
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import clevercsv

from phomp.core.encodings import read_start, read_text
from phomp.core.errors import PhompError
from phomp.core.paths import StrPath, replacing
from phomp.core.progress import Progress, silent

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
Row = dict[str, str]
Layout = Sequence[str | tuple[str, ...]]
"""The columns that a table needs; a tuple holds the names that one column may have."""

_HEADER_WITHIN_LINES = 30
_BAD_ROWS_NAMED = 5
_ROWS_AT_ONCE = 10_000
_JSON_START = re.compile(r'\s*\{\s*"')
_QUOTED_CELL = re.compile(r'"((?:[^"]++|"")*+)"')
_WRAPPED_CELL = re.compile(r'"(?<![^\t\n]")[^"\t]*(?:""[^"\t]*)*"(?![^\t\n])')
# What a spreadsheet would run. A bare ending such as -ack can run nothing and stays as it is.
_FORMULA = re.compile(r"'*(?:[=+@\t\r]|-(?![^\W\d_]*(?:\[V\]|/-)?[^\W\d_]*$))")

csv.field_size_limit(2**31 - 1)  # a cell may hold the transcript of a whole afternoon


class EmptyTableError(PhompError):
    """A table has the right header, and nothing below it."""


def read_lines(path: StrPath) -> list[str]:
    """The lines of a text file that are not blank, with accents composed."""
    return [line for line in _composed(read_text(path)).split("\n") if line.strip()]


def read_table(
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
    if re.match(r'\s*\[\s*\{\s*"', text):
        raise PhompError(f"{name} is a JSON list. Save it as JSON Lines: one object a line.")
    is_json = _JSON_START.match(text)
    converted, faults = [], []
    for line, row in _json_rows(text, layouts) if is_json else _csv_rows(text, layouts, name):
        try:
            if isinstance(row, _Fault):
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
    """Whether a file is a table in one of `layouts`, whatever faults its rows have."""
    text = read_start(path)
    if _JSON_START.match(text):
        rows = islice(_json_rows(text, layouts), _HEADER_WITHIN_LINES)
        return any(not isinstance(row, _Fault) for _, row in rows)
    return _header_index(text.split("\n", _HEADER_WITHIN_LINES), layouts) is not None


def write_table(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV, or TSV or JSON Lines where the name says so; a name ending in .gz is gzipped."""
    name = Path(path).name.lower()
    kind = Path(name.removesuffix(".gz")).suffix
    text = io.StringIO()
    if kind == ".jsonl":
        for row in rows:
            print(json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False), file=text)
    else:
        writer = csv.writer(text, delimiter="\t" if kind == ".tsv" else ",", lineterminator="\n")
        writer.writerow(header)
        writer.writerows([_inert(cell) for cell in row] for row in rows)
    # Without a byte-order mark, Excel reads a CSV file in the local code page.
    needs_mark = name.endswith(".csv") and not text.getvalue().isascii()
    data = text.getvalue().encode("utf-8-sig" if needs_mark else "utf-8")
    with replacing(path) as draft:
        draft.write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)


def write_frame(path: StrPath, frame: "pd.DataFrame", progress: Progress = silent) -> None:
    def rows() -> Iterator[tuple]:
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            progress(f"Writing {Path(path).name}", start / len(frame))
            yield from frame.iloc[start : start + _ROWS_AT_ONCE].itertuples(index=False, name=None)

    write_table(path, list(frame.columns), rows())


@dataclass(frozen=True)
class _Fault:
    message: str


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _inert(cell: object) -> object:
    if cell != cell:  # NaN: a measure that does not apply
        return ""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().strip('"').strip().lower())


def _fits(names: Iterable[str], layouts: Sequence[Layout]) -> bool:
    found = set(names)
    return any(all(found.intersection(_names(column)) for column in layout) for layout in layouts)


def _names(column: str | tuple[str, ...]) -> tuple[str, ...]:
    return (column,) if isinstance(column, str) else column


def _described(layouts: Sequence[Layout]) -> str:
    def named(column: str | tuple[str, ...]) -> str:
        first, *others = _names(column)
        return f"{first} (or {', '.join(others[:3])})" if others else first

    return "; or ".join(", ".join(map(named, layout)) for layout in layouts)


def _header_index(lines: list[str], layouts: Sequence[Layout]) -> int | None:
    for index, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        if _fits(map(_column_name, re.split(r"[,;\t|]", line)), layouts):
            return index
    return None


def _json_rows(text: str, layouts: Sequence[Layout]) -> Iterator[tuple[int, Row | _Fault]]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            cells = json.loads(line).items()
        except (ValueError, RecursionError, AttributeError):
            yield number, _Fault("Expected one JSON object on the line.")
            continue
        row = {_column_name(key): "" if cell is None else str(cell).strip() for key, cell in cells}
        yield number, row if _fits(row, layouts) else _Fault(f"Expected {_described(layouts)}.")


def _csv_rows(
    text: str, layouts: Sequence[Layout], name: str
) -> Iterator[tuple[int, Row | _Fault]]:
    lines = text.split("\n")
    if (start := _header_index(lines, layouts)) is None:
        raise PhompError(f"{name} needs a header row with the columns {_described(layouts)}.")
    # The header alone shows the separator; the sentences below it are full of commas.
    dialect = clevercsv.Detector().detect(lines[start], delimiters=list(",;\t|"))
    records = _records(lines[start:], dialect.delimiter if dialect and dialect.delimiter else "\t")
    header = [_column_name(cell) for cell in next(records)[1] or ()]
    if repeated := [column for column, times in Counter(header).items() if column and times > 1]:
        raise PhompError(f"{name} has two columns named {repeated[0]}. Rename or remove one.")
    for offset, cells in records:
        number = start + offset
        if cells is None:
            yield number, _Fault('A quotation mark is unmatched. Write " in a quoted cell as "".')
        elif any(cell.strip() for cell in cells[len(header) :]):
            yield number, _Fault("It has more cells than the header. Quote cells with a separator.")
        elif any(values := [_restored(cell.strip()) for cell in cells]):
            yield number, dict(zip(header, values + [""] * len(header), strict=False))


def _records(lines: list[str], separator: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each record with its first line's number; None for one that cannot be parsed."""
    if separator == "\t":
        # Excel quotes whole cells; other writers leave a sentence's quotation marks bare.
        # A carriage return stands for a line break inside a cell.
        text = _WRAPPED_CELL.sub(lambda cell: cell[0].replace("\n", "\r"), "\n".join(lines))
        number = 1
        for line in text.split("\n"):
            cells = line.replace("\r", "\n").split("\t")
            yield number, [_unquoted(cell) for cell in cells] if '"' in line else cells
            number += 1 + line.count("\r")
        return
    source = (line + "\n" for line in lines)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    while reader.line_num < len(lines):
        number = reader.line_num + 1
        try:
            yield number, next(reader)
        except csv.Error:
            yield number, None


def _unquoted(cell: str) -> str:
    quoted = _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
