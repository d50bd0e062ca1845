"""Load a corpus in whichever form it comes."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from phomp.core.errors import PhompError, counted
from phomp.core.paths import StrPath
from phomp.core.progress import Progress, silent
from phomp.speech.corpus.archive import unpacked_once
from phomp.speech.corpus.cleanup import clean_as_paper, without_noise_tags
from phomp.speech.corpus.files import MEDIA_SUFFIXES, CorpusFiles
from phomp.speech.corpus.manifests import read_tables
from phomp.speech.corpus.records import Corpus, Listed, Reading, Skipped
from phomp.speech.corpus.splits import named_split, with_splits
from phomp.speech.corpus.tiers import TIER_SUFFIXES
from phomp.speech.corpus.transcripts import (
    code_page_of,
    read_annotations,
    read_transcripts,
    text_recordings,
    tier_names,
)

_GENERIC_NAMES = (
    *("manifest", "metadata", "validated", "corpus", "data", "index", "clips", "transcripts"),
    *("transcriptions", "utterances"),
)
_SKIPPED_NAMED = 5
_FORMS = (
    "Give a table with a path and a sentence column, a TextGrid or ELAN file, "
    "or a folder or zip of these or of recordings with text files of the same names."
)


def load_corpus(
    path: StrPath,
    *,
    tier: str | Sequence[str] | None = None,
    seed: int = 0,
    paper_cleanup: bool = False,
    confined: bool = False,
    progress: Progress = silent,
) -> Corpus:
    """A corpus's clips, and what was left out. No audio is decoded.

    `tier` names the tiers of TextGrid and ELAN files, as a list or with commas between them. When
    `confined`, as a zip always is, no link can lead out of the corpus's folder.
    """
    given = _existing(path)
    files = _opened(given, confined, progress)
    found, notes, code_page = _read(files, tier or ())
    found = list(_usable(files.going_through(found, "Checking the clips")))
    listed = [each for each in found if isinstance(each, Listed)]
    corpus = with_splits(_name(given), listed, seed)
    # After the split, so that the clean-up cannot move a clip to the other side.
    if tagged := sum(without_noise_tags(clip.sentence) != clip.sentence for clip in corpus.clips):
        notes.append(f"Clips whose tags, such as [noise], were removed: {tagged:,}.")
    corpus = _cleaned(corpus, clean_as_paper if paper_cleanup else without_noise_tags)
    skipped = (*(each for each in found if isinstance(each, Skipped)), *corpus.skipped)
    if not corpus.clips:
        faults = [f"{name}: {reason}" for name, reason in skipped[:_SKIPPED_NAMED]]
        rest = [f"and {len(skipped) - len(faults):,} more"] if len(skipped) > len(faults) else []
        raise PhompError("\n".join([f"{given.name} has no usable clip.", *faults, *rest, _FORMS]))
    if code_page:
        notes.append(
            f"Files that are not in Unicode were read as {code_page}, which is a guess: "
            "if letters look wrong, save them as UTF-8."
        )
    return replace(corpus, skipped=skipped, note=" ".join([*notes, corpus.note]))


def list_tiers(path: StrPath, *, confined: bool = False, progress: Progress = silent) -> list[str]:
    """The tiers with text in a corpus of TextGrid or ELAN files; none for other corpora."""
    files = _opened(_existing(path), confined, progress)
    if not files.with_suffix(*TIER_SUFFIXES) or (files.is_folder and read_tables(files).has_clips):
        return []
    code_page = code_page_of(files.with_suffix(".textgrid"), files)
    return tier_names(read_annotations(files, code_page)[0])


def _existing(path: StrPath) -> Path:
    given = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 - links keep their name
    if not str(path).strip() or not os.path.exists(given):  # noqa: PTH110 - as in existing_file
        raise PhompError(f"There is no file or folder at {path}. Check the path.")
    if given.suffix.lower() in MEDIA_SUFFIXES and given.is_file():
        raise PhompError(f"{given.name} is not a corpus. {_FORMS}")
    if given.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise PhompError(f"{given.name} is a workbook. Save its sheet as CSV in UTF-8.")
    return given


def _opened(given: Path, confined: bool, progress: Progress) -> CorpusFiles:
    if given.suffix.lower() == ".zip" and given.is_file():
        return CorpusFiles(unpacked_once(given, progress), True, progress)
    return CorpusFiles(given, confined, progress)


def _read(files: CorpusFiles, tier: str | Sequence[str]) -> Reading:
    """A folder's tables count before its transcripts, if they give a clip."""
    if not files.is_folder:
        has_tiers = files.with_suffix(*TIER_SUFFIXES)
        return read_transcripts(files, tier) if has_tiers else read_tables(files)
    tables = read_tables(files)
    if tables.has_clips:
        unread = [
            *files.with_suffix(*TIER_SUFFIXES),
            *filter(None, text_recordings(files).values()),
        ]
        if unread:
            tables.notes.append(
                f"Left out {counted(len(unread), 'transcript file')}, as the tables are read. "
                "Move those away to use the transcripts."
            )
        return tables
    transcripts = read_transcripts(files, tier)
    if tables.found:
        transcripts.notes.append("No table here gives a clip, so the transcript files are read.")
    elif not transcripts.has_clips:
        reason = "It has no header with a path and a sentence column."
        unnamed = files.with_suffix(".csv", ".tsv")
        transcripts.found[:0] = [Skipped(files.name(table), reason) for table in unnamed]
    return tables if tables.found and not transcripts.has_clips else transcripts


def _name(given: Path) -> str:
    if given.is_dir():
        return given.name
    stem = Path(given.name.removesuffix(".gz")).stem
    is_generic = stem.lower() in _GENERIC_NAMES or named_split(stem)
    return given.parent.name or stem if is_generic and given.suffix.lower() != ".zip" else stem


def _usable(found: Iterable[Listed | Skipped]) -> Iterator[Listed | Skipped]:
    """Each clip that has text, once, on one line and with its accents composed."""
    seen: set[object] = set()
    for each in found:
        if isinstance(each, Skipped):
            yield each
            continue
        clip = each.clip
        identities = (clip.id, (clip.path, clip.start_s, clip.end_s))
        if not (sentence := " ".join(unicodedata.normalize("NFC", clip.sentence).split())):
            yield Skipped(clip.id, "It has no text.")
        elif seen.intersection(identities):
            yield Skipped(clip.id, "It is listed again; the first listing is used.")
        else:
            seen.update(identities)
            yield each._replace(clip=replace(clip, sentence=sentence))


def _cleaned(corpus: Corpus, clean: Callable[[str], str]) -> Corpus:
    clips, skipped = [], list(corpus.skipped)
    for clip in corpus.clips:
        if (sentence := clean(clip.sentence)).strip("."):
            clips.append(replace(clip, sentence=sentence))
        else:
            skipped.append(Skipped(clip.id, "Cleaning up leaves it no text."))
    return replace(corpus, clips=tuple(clips), skipped=tuple(skipped))
