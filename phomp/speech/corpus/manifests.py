"""Tables that list recordings and their text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from phomp.core.encodings import shared_code_page
from phomp.core.errors import PhompError, excerpt
from phomp.core.tables import EmptyTableError, Layout, Row, has_columns, read_table
from phomp.speech.corpus.files import CorpusFiles
from phomp.speech.corpus.records import Clip, Listed, Reading, Skipped, stretch_id
from phomp.speech.corpus.splits import folder_split, named_split

# Where a table has several of a column's names, the first one here counts.
_PATH = (
    *("path", "audio_file", "audio_filepath", "file_name", "audio_path", "audio_filename"),
    *("file_path", "filepath", "filename", "wav_filename", "wav_path", "wav_file", "audio"),
    *("wav", "file", "recording", "clip"),
)
_TEXT = (
    *("sentence", "transcription", "transcript", "text", "normalized_text", "raw_text"),
    *("utterance", "reference"),
)
_SPEAKER = ("speaker", "speaker_id", "client_id", "spk_id", "spk", "participant")
_SPLIT = ("split", "subset", "partition", "set")
_START = ("start", "start_s", "start_time", "begin", "begin_time", "offset")
_END = ("end", "end_s", "end_time", "stop")
_LAYOUT: Layout = (_PATH, _TEXT)
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".tsv", ".csv", *_JSON_SUFFIXES)
_RESULTS = ("decoder", "hypothesis")
_FILE_NAME = re.compile(r"\S\.(?:txt|lab|textgrid|eaf|trs|cha|srt|vtt|docx?|odt|rtf|pdf)$", re.I)
# Common Voice's lists of clips that were rejected or never checked.
_UNCHECKED = ("invalidated", "other")
_TIME = re.compile(
    r"(?:(?:(\d{1,3}):)?(\d{1,3}):)?((?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d\d?)?)"
)


def read_tables(files: CorpusFiles) -> Reading:
    """A table's clips, or a folder's. Tables of splits leave out the others beside them."""
    if not files.is_folder:
        code_page = shared_code_page([files.path])
        rows = _rows(files.path, code_page)
        return Reading(list(_clips(files.path, rows, files)), [], code_page)
    tables = [file for file in files.with_suffix(*TABLE_SUFFIXES) if _lists(file)]
    code_page = shared_code_page(tables)
    found: list[Listed | Skipped] = []
    read, notes = [], []
    split_links: dict[Path, set[str]] = defaultdict(set)
    for table in sorted(tables, key=lambda table: not named_split(table.stem)):
        links = split_links[table.parent]
        if links and not named_split(table.stem):
            notes += _left_out(table, files.name(table), links, code_page)
            continue
        try:
            rows = _rows(table, code_page)
        except EmptyTableError:
            notes.append(f"{files.name(table)} has no rows.")
            continue
        if named_split(table.stem):
            links.update(_cell(row, _PATH) for row in rows)
        found += _clips(table, rows, files)
        read.append(files.name(table))
    return Reading(found, [f"Read from {', '.join(read)}.", *notes] if read else notes, code_page)


def _lists(table: Path) -> bool:
    """Whether it lists clips. An evaluation's own table of them may have been saved here."""
    is_checked = table.stem.lower() not in _UNCHECKED
    return is_checked and has_columns(table, [_LAYOUT]) and not has_columns(table, [_RESULTS])


def _left_out(table: Path, name: str, used: set[str], code_page: str | None) -> list[str]:
    try:
        links = set(read_table(table, [(_PATH,)], lambda row: _cell(row, _PATH), code_page))
    except PhompError:
        return [f"{name} is left out, as the tables of splits are read."]
    count = len(links - used - {""})
    advice = "To use them, give that table as the corpus; its split is then drawn anew."
    return [f"Left out {count:,} clips of {name} that are in no split. {advice}"] if count else []


def _rows(table: Path, code_page: str | None) -> list[Row]:
    # A line of JSON names its own columns, so one without text lacks that column.
    is_json = table.suffix.lower() in _JSON_SUFFIXES
    rows = read_table(table, [(_PATH,) if is_json else _LAYOUT], dict, code_page)
    if not any(name in row for row in rows for name in _TEXT):
        raise PhompError(f"{table.name} has no transcripts. Give them under the name “text”.")
    return rows


def _clips(table: Path, rows: list[Row], files: CorpusFiles) -> Iterator[Listed | Skipped]:
    relative = PurePosixPath(files.name(table))
    table_split = named_split(table.stem) or folder_split(relative)
    for number, row in enumerate(rows, 1):
        link = _cell(row, _PATH)
        name = str(relative.parent / link.replace("\\", "/"))
        if not link:
            yield Skipped(f"{relative}, row {number}", "It names no recording.")
            continue
        if _FILE_NAME.search(text := _cell(row, _TEXT)):
            yield Skipped(f"{relative}, row {number}", "Its text is a file's name, not the words.")
            continue
        try:
            start_s, end_s = _stretch(row)
        except PhompError as error:
            yield Skipped(f"{name}, row {number}", str(error))
            continue
        clip_id = stretch_id(name, start_s, end_s)
        if not (path := files.linked(link, table.parent)):
            yield Skipped(clip_id, "Its recording is missing.")
            continue
        clip = Clip(clip_id, path, text, _cell(row, _SPEAKER), "train", start_s, end_s)
        label = _cell(row, _SPLIT)
        yield Listed(clip, label if named_split(label) else table_split or label)


def _cell(row: Row, names: tuple[str, ...]) -> str:
    return next((row[name] for name in names if name in row), "")


def _stretch(row: Row) -> tuple[float | None, float | None]:
    start, end = _cell(row, _START), _cell(row, _END)
    if not start and not end:
        return None, None
    start_s = _seconds(start or "0")
    if end:
        end_s = _seconds(end)
    elif duration := row.get("duration"):
        end_s = start_s + _seconds(duration)
    else:
        return start_s, None
    if end_s <= start_s:
        raise PhompError("It does not end after it starts.")
    return start_s, end_s


def _seconds(cell: str) -> float:
    """
    >>> _seconds("2,5"), _seconds("01:02:03.5"), _seconds("5.0E-01")
    (2.5, 3723.5, 0.5)
    """
    if not (time := _TIME.fullmatch(cell)):
        raise PhompError(f"{excerpt(cell)} is not a time. Write seconds, or h:mm:ss.")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in time.groups("0"))
    return 3600 * hours + 60 * minutes + seconds
