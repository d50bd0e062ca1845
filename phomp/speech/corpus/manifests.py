"""Tables that list recordings and their text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from phomp.core.errors import PhompError, excerpt
from phomp.core.tables import Layout, Row, has_columns, read_table
from phomp.speech.corpus.files import CorpusFiles
from phomp.speech.corpus.records import Clip, Listed, Skipped, stretch_id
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
# Common Voice's lists of clips that were rejected or never checked.
_RESULTS = ("decoder", "hypothesis")
_UNCHECKED = ("invalidated", "other")
_TIME = re.compile(
    r"(?:(?:(\d{1,3}):)?(\d{1,3}):)?((?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d\d?)?)"
)


def find_tables(files: CorpusFiles) -> list[Path]:
    """A folder's tables of clips. Those of splits leave out their neighbours, which repeat them."""
    by_folder = defaultdict(list)
    for file in files.with_suffix(".tsv", ".csv", *_JSON_SUFFIXES):
        if file.stem.lower() not in _UNCHECKED:
            by_folder[file.parent].append(file)
    tables = []
    for neighbours in by_folder.values():
        of_splits = [file for file in neighbours if named_split(file.stem)]
        tables += _with_clips(of_splits) or _with_clips(neighbours)
    return tables


def read_manifest(table: Path, files: CorpusFiles) -> Iterator[Listed | Skipped]:
    relative = PurePosixPath(files.name(table))
    table_split = named_split(table.stem) or folder_split(relative)
    # A line of JSON names its own columns, so one without text lacks that column.
    is_json = table.suffix.lower() in _JSON_SUFFIXES
    rows = read_table(table, [(_PATH,) if is_json else _LAYOUT], dict)
    if not any(name in row for row in rows for name in _TEXT):
        raise PhompError(f"{table.name} has no transcripts. Give them under the name “text”.")
    for number, row in enumerate(rows, 1):
        link = _cell(row, _PATH)
        name = str(relative.parent / link.replace("\\", "/"))
        if not link:
            yield Skipped(f"{relative}, row {number}", "It names no recording.")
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
        clip = Clip(clip_id, path, _cell(row, _TEXT), _cell(row, _SPEAKER), "train", start_s, end_s)
        label = _cell(row, _SPLIT)
        yield Listed(clip, label if named_split(label) else table_split or label)


def _with_clips(tables: list[Path]) -> list[Path]:
    """An evaluation's own table of clips may have been saved among them."""
    return [t for t in tables if has_columns(t, [_LAYOUT]) and not has_columns(t, [_RESULTS])]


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
