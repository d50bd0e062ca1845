"""Recordings with a transcript each: a text file, a TextGrid or an ELAN file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath

from phomp.core.encodings import read_text, shared_code_page
from phomp.core.errors import PhompError, excerpt
from phomp.speech.corpus.files import MEDIA_SUFFIXES, CorpusFiles, name_key
from phomp.speech.corpus.folders import Folders
from phomp.speech.corpus.records import Clip, Listed, Reading, Skipped, stretch_id
from phomp.speech.corpus.tiers import TIER_SUFFIXES, Annotation, Tier, read_annotation

TEXT_SUFFIXES = (".lab", ".txt")
_TIERS_NAMED = 40
_NO_RECORDING = "Its recording is missing. Put that beside it, under the same name."


class _ClipMaker:
    def __init__(self, files: CorpusFiles) -> None:
        self._files, self._folders = files, Folders(files)
        self.used: set[Path] = set()
        self.notes: dict[str, str] = {}
        """An example of each kind of guess."""

    def listed(
        self,
        transcript: Path,
        recording: Path,
        text: str,
        speaker: str = "",
        start_s: float | None = None,
        end_s: float | None = None,
    ) -> Listed:
        """Folders name the split and, as for the Montreal Forced Aligner, the speaker."""
        inside = recording if recording.is_relative_to(self._files.root) else transcript
        if not speaker and (speaker := self._folders.speaker(inside)):
            self.notes.setdefault("speaker", f"Folders name the speakers, as {excerpt(speaker)}.")
        name = stretch_id(self._files.name(recording), start_s, end_s)
        clip = Clip(name, recording, text, speaker, "train", start_s, end_s)
        return Listed(clip, self._folders.split(inside))


def read_transcripts(files: CorpusFiles, tier: str | Sequence[str]) -> Reading:
    """The clips of all transcripts. A recording's tiers count before its text file."""
    texts = text_recordings(files)
    code_page = code_page_of([*files.with_suffix(".textgrid"), *filter(texts.get, texts)], files)
    maker = _ClipMaker(files)
    found = [
        *_tier_clips(files, tier, maker, code_page),
        *_text_clips(files, texts, maker, code_page),
    ]
    return Reading(found, list(maker.notes.values()), code_page)


def code_page_of(transcripts: list[Path], files: CorpusFiles) -> str | None:
    return shared_code_page(files.going_through(transcripts, "Checking the transcripts"))


def text_recordings(files: CorpusFiles) -> dict[Path, Path | None]:
    """Unlike a TextGrid, story_english.txt is seldom what story.wav says."""
    texts = files.going_through(files.with_suffix(*TEXT_SUFFIXES), "Finding the recordings")
    found = ((file, files.recording_of(file)) for file in texts)
    return {
        file: recording if recording and name_key(recording.stem) == name_key(file.stem) else None
        for file, recording in found
    }


def read_annotations(
    files: CorpusFiles, code_page: str | None
) -> tuple[dict[Path, Annotation], list[Skipped]]:
    annotations, skipped = {}, []
    for file in files.going_through(files.with_suffix(*TIER_SUFFIXES), "Reading the tiers"):
        try:
            annotations[file] = read_annotation(file, code_page)
        except PhompError as error:
            skipped.append(Skipped(files.name(file), str(error)))
    return annotations, skipped


def tier_names(annotations: dict[Path, Annotation]) -> list[str]:
    return list(dict.fromkeys(tier.name for each in annotations.values() for tier in each.tiers))


def _tier_clips(
    files: CorpusFiles, tier: str | Sequence[str], maker: _ClipMaker, code_page: str | None
) -> Iterator[Listed | Skipped]:
    annotations, unreadable = read_annotations(files, code_page)
    yield from unreadable
    recordings = {file: _recording(file, each, files) for file, each in annotations.items()}
    its_names: dict[Path, set[str]] = defaultdict(set)
    for file, annotation in annotations.items():
        its_names[recordings[file][0] or file].update(each.name for each in annotation.tiers)
    chosen = set(names := tier_names(annotations))
    if names and (tier or max(map(len, its_names.values())) > 1):
        chosen = _chosen_tiers(names, tier)
    read: dict[tuple[Path, str], tuple[Path, str]] = {}
    for file, annotation in annotations.items():
        recording, origin_s = recordings[file]
        tiers = [each for each in annotation.tiers if each.name in chosen]
        if not recording or not tiers:
            reason = "It has no text on a chosen tier." if recording else _NO_RECORDING
            yield Skipped(files.name(file), reason)
            continue
        its_tiers = {(recording, each.name): (file, _wording(each)) for each in tiers}
        if its_tiers.keys() <= read.keys():
            for key, (_, wording) in its_tiers.items():
                if read[key][1] != wording:
                    raise PhompError(
                        f"{files.name(read[key][0])} and {files.name(file)} differ on the tier "
                        f"{excerpt(key[1])} of one recording. Keep only the corrected one."
                    )
            yield Skipped(files.name(file), "Another file has the same tiers for its recording.")
            continue
        maker.used.add(recording)
        read |= its_tiers
        if not annotation.media and name_key(recording.stem) != name_key(file.stem):
            pairing = f"{files.name(file)} with {files.name(recording)}"
            maker.notes.setdefault("pairing", f"Files are paired by like names, as {pairing}.")
        for name, participant, intervals in tiers:
            speaker = participant or (name if tier and len(chosen) > 1 else "")
            for start_s, end_s, text in intervals:
                if not 0 <= start_s < end_s:
                    reason = f"It starts before its recording, at {start_s:g} s."
                    label = f"{files.name(file)}, {excerpt(text)}"
                    yield Skipped(label, reason if start_s < 0 else "It has no times.")
                else:
                    stretch = (origin_s + start_s, origin_s + end_s)
                    yield maker.listed(file, recording, text, speaker, *stretch)


def _wording(tier: Tier) -> str:
    return " ".join(word for *_, text in sorted(tier.intervals) for word in text.split())


def _text_clips(
    files: CorpusFiles, texts: dict[Path, Path | None], maker: _ClipMaker, code_page: str | None
) -> Iterator[Listed | Skipped]:
    for file, recording in files.going_through(list(texts.items()), "Reading the transcripts"):
        if not recording:
            yield Skipped(files.name(file), _NO_RECORDING)
        elif recording in maker.used:
            yield Skipped(files.name(file), "Its recording has another transcript.")
        else:
            maker.used.add(recording)
            try:
                yield maker.listed(file, recording, read_text(file, code_page))
            except PhompError as error:
                yield Skipped(files.name(recording), str(error))
    transcribed = {file.with_suffix("") for file in maker.used}
    for recording in files.with_suffix(*MEDIA_SUFFIXES):
        if recording.with_suffix("") not in transcribed:
            yield Skipped(files.name(recording), "It has no transcript.")


def _chosen_tiers(names: list[str], tier: str | Sequence[str]) -> set[str]:
    if isinstance(tier, str):
        tier = [tier] if tier in names else [name for name in tier.split(",") if name.strip()]
    by_name = {name_key(name): name for name in names} | {name: name for name in names}
    chosen = {name: by_name.get(name) or by_name.get(name_key(name.strip())) for name in tier}
    if chosen and all(chosen.values()):
        return set(filter(None, chosen.values()))
    unknown = [excerpt(name) for name, found in chosen.items() if not found]
    fault = f"No tier named {unknown[0]} has text" if unknown else "Several tiers have text"
    listing = ", ".join(map(excerpt, names[:_TIERS_NAMED])) + "…" * (len(names) > _TIERS_NAMED)
    raise PhompError(
        f"{fault}. Choose the tier with the transcript, or one for each speaker "
        f"(in a command, --tier Ana,Ben): {listing}."
    )


def _recording(file: Path, annotation: Annotation, files: CorpusFiles) -> tuple[Path | None, float]:
    for link, origin_s in annotation.media.items():
        if found := files.linked(link, file.parent):
            if not found.is_relative_to(files.root):  # a copy beside the file comes first
                found = files.linked(PureWindowsPath(link).name, file.parent) or found
            return found, origin_s
    found = files.recording_of(file, annotation.duration_s)
    return found, next(iter(annotation.media.values()), 0.0)
