"""From a table's text to its rows: find the header and the separator, and undo the quoting."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import clevercsv

from phomp.core.errors import PhompError

Row = dict[str, str]
Layout = Sequence[str | tuple[str, ...]]
"""The columns that a table needs; a tuple holds the names that one column may have."""

_HEADER_WITHIN_LINES = 30
_SNIFFED = 2000
_JSON_START = re.compile(r'\s*\{\s*"')
_QUOTED_CELL = re.compile(r'"((?:[^"]++|"")*+)"')
_WRAPPED_CELL = re.compile(r'"(?<![^\t\n]")[^"\t]*(?:""[^"\t]*)*"(?![^\t\n])')
# What a spreadsheet would run. A bare ending such as -ack can run nothing and stays as it is.
_FORMULA = re.compile(r"'*(?:[=+@\t\r]|-(?![^\W\d_]*(?:\[V\]|/-)?[^\W\d_]*$))")

csv.field_size_limit(2**31 - 1)  # a cell may hold the transcript of a whole afternoon


@dataclass(frozen=True)
class Fault:
    message: str


def numbered_rows(
    text: str, layouts: Sequence[Layout], name: str
) -> Iterator[tuple[int, Row | Fault]]:
    """Of CSV, TSV or JSON Lines, each with the number of its first line."""
    if re.match(r'\s*\[\s*\{\s*"', text):
        raise PhompError(f"{name} is a JSON list. Save it as JSON Lines: one object a line.")
    return _json_rows(text, layouts) if _JSON_START.match(text) else _csv_rows(text, layouts, name)


def is_table(text: str, layouts: Sequence[Layout], *, needs_tabs: bool) -> bool:
    if _JSON_START.match(text) and not needs_tabs:
        rows = islice(_json_rows(text, layouts), _HEADER_WITHIN_LINES)
        return any(not isinstance(row, Fault) for _, row in rows)
    lines = text.split("\n", _HEADER_WITHIN_LINES)
    if not (found := _header(lines, layouts)):
        return False
    return not needs_tabs or (found[1] == "\t" and "\t" in lines[found[0]].strip())


def inert(cell: object) -> object:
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


def _header(lines: list[str], layouts: Sequence[Layout]) -> tuple[int, str] | None:
    """Its index and its separator, which the rows would not show: sentences are full of commas."""
    filled = [each for each in enumerate(lines[:_HEADER_WITHIN_LINES]) if each[1].strip(" ,;\t")]
    for place, (index, line) in enumerate(filled):
        if separator := _separator_of_header(line, layouts):
            # A name alone, right above another header, is the table's title.
            below = filled[place + 1][1] if filled[place + 1 :] else ""
            is_alone = separator not in line.strip(" ,;\t")
            if not (is_alone and _separator_of_header(below, layouts)):
                return index, separator
    return None


def _separator_of_header(line: str, layouts: Sequence[Layout]) -> str | None:
    if not _fits(map(_column_name, re.split(r"[,;\t|]", line)), layouts):
        return None
    dialect = clevercsv.Detector().detect(line[:_SNIFFED], delimiters=list(",;\t|"))
    separator = dialect.delimiter if dialect and dialect.delimiter else "\t"
    names = map(_column_name, next(_records([line], separator))[1] or ())
    return separator if _fits(names, layouts) else None


def _json_rows(text: str, layouts: Sequence[Layout]) -> Iterator[tuple[int, Row | Fault]]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            cells = json.loads(line).items()
        except (ValueError, RecursionError, AttributeError):
            yield number, Fault("Expected one JSON object on the line.")
            continue
        row = {_column_name(key): "" if cell is None else str(cell).strip() for key, cell in cells}
        yield number, row if _fits(row, layouts) else Fault(f"Expected {_described(layouts)}.")


def _csv_rows(text: str, layouts: Sequence[Layout], name: str) -> Iterator[tuple[int, Row | Fault]]:
    lines = text.split("\n")
    if (found := _header(lines, layouts)) is None:
        raise PhompError(f"{name} needs a header row with the columns {_described(layouts)}.")
    start, separator = found
    records = _records(lines[start:], separator)
    header = [_column_name(cell) for cell in next(records)[1] or ()]
    if repeated := [column for column, times in Counter(header).items() if column and times > 1]:
        raise PhompError(f"{name} has two columns named {repeated[0]}. Rename or remove one.")
    for offset, cells in records:
        number = start + offset
        if cells is None:
            yield number, Fault('A quotation mark is unmatched. Write " in a quoted cell as "".')
        elif any(cell.strip() for cell in cells[len(header) :]):
            yield number, Fault("It has more cells than the header. Quote cells with a separator.")
        elif "#NAME?" in cells:
            yield (
                number,
                Fault("A spreadsheet made #NAME? of a cell. Retype it after a ', as '-ash."),
            )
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
