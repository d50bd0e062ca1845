"""Tables that list recordings and their text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from phomp.core.encodings import shared_code_page
from phomp.core.errors import PhompError, counted
from phomp.core.table_rows import Layout, Row
from phomp.core.tables import (
    JSON_SUFFIXES,
    SENTENCE_COLUMNS,
    TABLE_SUFFIXES,
    EmptyTableError,
    first_cell,
    has_columns,
    read_table,
)
from phomp.speech.corpus.files import CorpusFiles
from phomp.speech.corpus.folders import Folders
from phomp.speech.corpus.records import Clip, Listed, Reading, Skipped, stretch_id
from phomp.speech.corpus.splits import named_split
from phomp.speech.corpus.stretches import stretch_of, time_columns

# Where a table has several of a column's names, the first one here counts.
_PATH = (
    *("path", "audio_file", "audio_filepath", "file_name", "audio_path", "audio_filename"),
    *("file_path", "filepath", "filename", "wav_filename", "wav_path", "wav_file", "audio"),
    *("wav", "file", "recording", "clip"),
)
_SPEAKER = ("speaker", "speaker_id", "speaker_name", "client_id", "spk_id", "spk", "participant")
_SPLIT = ("split", "subset", "partition", "set")
_LAYOUT: Layout = (_PATH, SENTENCE_COLUMNS)
_RESULTS = ("decoder", "hypothesis")
_FILE_NAME = re.compile(r"\S\.(?:txt|lab|textgrid|eaf|trs|cha|srt|vtt|docx?|odt|rtf|pdf)$", re.I)
# Common Voice's lists of clips that were rejected or never checked.
_UNCHECKED = ("invalidated", "other")


def read_tables(files: CorpusFiles) -> Reading:
    """A table's clips, or a folder's. Tables of splits leave out the others beside them."""
    if not files.is_folder:
        code_page = shared_code_page([files.path])
        rows = _rows(files.path, code_page)
        return Reading(list(_clips(files.path, rows, files, "")), [], code_page)
    # Excel saves Unicode text as a .txt.
    texts = files.going_through(files.with_suffix(".txt"), "Looking for tables")
    loose_texts = [file for file in texts if not files.recording_of(file)]
    tables = list(filter(_lists, [*files.with_suffix(*TABLE_SUFFIXES), *loose_texts]))
    code_page = shared_code_page(tables)
    found: list[Listed | Skipped] = []
    read, notes, folders = [], [], Folders(files)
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
            links.update(first_cell(row, _PATH) for row in rows)
        found += _clips(table, rows, files, folders.split(table))
        read.append(files.name(table))
    return Reading(found, [f"Read from {', '.join(read)}.", *notes] if read else notes, code_page)


def _lists(table: Path) -> bool:
    """Whether it lists clips. An evaluation's own table of them may have been saved here."""
    is_checked = table.stem.lower() not in _UNCHECKED
    return is_checked and has_columns(table, [_LAYOUT]) and not has_columns(table, [_RESULTS])


def _left_out(table: Path, name: str, used: set[str], code_page: str | None) -> list[str]:
    try:
        links = set(read_table(table, [(_PATH,)], lambda row: first_cell(row, _PATH), code_page))
    except PhompError:
        return [f"{name} is left out, as the tables of splits are read."]
    count = len(links - used - {""})
    advice = "To use them, give that table as the corpus; its split is then drawn anew."
    return [f"Left out {counted(count, 'clip')} of {name}, in no split. {advice}"] if count else []


def _rows(table: Path, code_page: str | None) -> list[Row]:
    # A line of JSON names its own columns, so one without text lacks that column.
    is_json = table.suffix.lower() in JSON_SUFFIXES
    rows = read_table(table, [(_PATH,) if is_json else _LAYOUT], dict, code_page)
    if not any(name in row for row in rows for name in SENTENCE_COLUMNS):
        raise PhompError(f"{table.name} has no transcripts. Give them under the name “text”.")
    return rows


def _clips(
    table: Path, rows: list[Row], files: CorpusFiles, folder_split: str
) -> Iterator[Listed | Skipped]:
    relative = PurePosixPath(files.name(table))
    table_split = named_split(table.stem) or folder_split
    times = time_columns(rows)
    for number, row in enumerate(files.going_through(rows, f"Reading {relative}"), 1):
        link = first_cell(row, _PATH)
        name = str(relative.parent / link.replace("\\", "/"))
        if not link:
            yield Skipped(f"{relative}, row {number}", "It names no recording.")
            continue
        if _FILE_NAME.search(text := first_cell(row, SENTENCE_COLUMNS)):
            yield Skipped(f"{relative}, row {number}", "Its text is a file's name, not the words.")
            continue
        try:
            start_s, end_s = stretch_of(row, times)
        except PhompError as error:
            yield Skipped(f"{name}, row {number}", str(error))
            continue
        clip_id = stretch_id(name, start_s, end_s)
        if not (path := files.linked(link, table.parent)):
            yield Skipped(
                clip_id, "Its recording is missing. Put that beside the table, or in clips/."
            )
            continue
        clip = Clip(clip_id, path, text, first_cell(row, _SPEAKER), "train", start_s, end_s)
        label = first_cell(row, _SPLIT)
        yield Listed(clip, label if named_split(label) else table_split or label)
