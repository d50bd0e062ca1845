"""Save transcripts for editors, subtitle players, Praat and ELAN."""

import html
import json
import mimetypes
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from phomp.core.errors import PhompError, excerpt
from phomp.core.paths import replacing
from phomp.core.progress import Progress, reported, silent
from phomp.speech.hypothesis import Word
from phomp.speech.phrases import Span, cut_phrases, joined, running_text, subtitle_lines, word_spans

_SUFFIXES = {
    "txt": ".txt",
    "json": ".json",
    "srt": ".srt",
    "vtt": ".vtt",
    "textgrid": ".TextGrid",
    "eaf": ".eaf",
}
FORMATS = tuple(_SUFFIXES)

# SRT has no escapes, so an invisible word joiner keeps a player from seeing markup.
_OPENS_MARKUP = re.compile(r"[<{\\]|--(?=>)")


@dataclass(frozen=True)
class _Transcript:
    words_by_decoder: Mapping[str, Sequence[Word]]
    audio: Path
    duration_s: float
    subtitles_from: str

    @cached_property
    def phrases(self) -> dict[str, list[list[Span]]]:
        return {name: cut_phrases(word_spans(each)) for name, each in self.words_by_decoder.items()}

    def cues(self) -> list[list[Span]]:
        return self.phrases[self.subtitles_from]

    def tiers(self) -> Iterator[tuple[str, list[Span]]]:
        for decoder, phrases in self.phrases.items():
            yield decoder, list(map(joined, phrases))
            yield f"{decoder} words", [span for phrase in phrases for span in phrase]


def save_transcripts(
    words_by_decoder: Mapping[str, Sequence[Word]],
    audio: Path,
    duration_s: float,
    folder: Path,
    formats: Iterable[str],
    subtitles_from: str,
    progress: Progress = silent,
) -> list[Path]:
    """Write a file of each format, named after the recording, and numbered if a name is taken.

    JSON, TextGrid and ELAN hold every decoder; text and subtitles hold `subtitles_from`.
    """
    chosen = checked_formats(formats)
    if subtitles_from not in words_by_decoder:
        raise PhompError(
            f"There is no transcript by {excerpt(subtitles_from)}. "
            f"Choose from {', '.join(words_by_decoder)}."
        )
    transcript = _Transcript(words_by_decoder, audio, duration_s, subtitles_from)
    paths = _free_paths(folder.expanduser(), audio.stem, chosen)
    for kind, path in zip(reported(chosen, progress, "Saving"), paths, strict=True):
        with replacing(path) as draft:
            _WRITERS[kind](transcript, draft)
    return paths


def checked_formats(formats: Iterable[str]) -> list[str]:
    """
    >>> checked_formats(["TextGrid", ".srt", "srt"])
    ['textgrid', 'srt']
    """
    chosen = list(dict.fromkeys(name.strip(". ").lower() for name in formats))
    for name in chosen:
        if name not in FORMATS:
            raise PhompError(f"{excerpt(name)} is not a format. Choose from {', '.join(FORMATS)}.")
    return chosen


def _free_paths(folder: Path, stem: str, formats: list[str]) -> list[Path]:
    """A file named after a recording may well be its transcript made by hand."""
    stems = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    choices = ([folder / (name + _SUFFIXES[kind]) for kind in formats] for name in stems)
    return next(paths for paths in choices if not any(map(os.path.lexists, paths)))


def _write_text(transcript: _Transcript, path: Path) -> None:
    lines = (joined(cue).text + "\n" for cue in transcript.cues())
    path.write_text("".join(lines), encoding="utf-8")


def _write_json(transcript: _Transcript, path: Path) -> None:
    decoders = {
        decoder: {
            "text": running_text(words),
            "phrases": [
                {"text": text, "start_s": start_ms / 1000, "end_s": end_ms / 1000}
                for start_ms, end_ms, text, _ in map(joined, transcript.phrases[decoder])
            ],
            "words": [
                {
                    "text": word.text,
                    "start_s": round(float(word.start_s), 3),
                    "end_s": round(float(word.end_s), 3),
                    "confidence": round(float(word.confidence), 4),
                }
                for word in words
            ],
        }
        for decoder, words in transcript.words_by_decoder.items()
    }
    recording = {"audio": transcript.audio.name, "duration_s": float(transcript.duration_s)}
    text = json.dumps(recording | {"transcripts": decoders}, ensure_ascii=False, indent=1)
    path.write_text(text + "\n", encoding="utf-8", errors="replace")


def _write_subtitles(transcript: _Transcript, path: Path) -> None:
    import pysubs2

    subtitles = pysubs2.SSAFile()
    for cue in transcript.cues():
        text = "\n".join(subtitle_lines(cue))
        text = html.escape(text, quote=False) if path.suffix == ".vtt" else text
        text = _OPENS_MARKUP.sub("\\g<0>\N{WORD JOINER}", text)
        subtitles.append(pysubs2.SSAEvent(cue[0].start_ms, cue[-1].end_ms, text))
    subtitles.save(str(path), keep_ssa_tags=True)


def _write_textgrid(transcript: _Transcript, path: Path) -> None:
    from praatio import textgrid

    tiers = {
        name: [(start_ms / 1000, end_ms / 1000, text) for start_ms, end_ms, text, _ in spans]
        for name, spans in transcript.tiers()
    }
    end_s = max([transcript.duration_s, *(tier[-1][1] for tier in tiers.values() if tier)])
    grid = textgrid.Textgrid(0, end_s)
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, end_s))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)


def _write_elan(transcript: _Transcript, path: Path) -> None:
    from pympi import Eaf

    document = Eaf(author="phomp")
    document.remove_tier("default")
    audio = transcript.audio.resolve()
    # ELAN draws a waveform only for the first of these names.
    media_type = "audio/x-wav" if audio.suffix.lower() == ".wav" else mimetypes.guess_type(audio)[0]
    beside = os.path.relpath(audio, path.parent) if audio.drive == path.drive else audio.name
    document.add_linked_file(
        audio.as_uri(), f"./{Path(beside).as_posix()}", media_type or "unknown"
    )
    for name, spans in transcript.tiers():
        document.add_tier(name)
        for span in spans:
            document.add_annotation(name, span.start_ms, span.end_ms, span.text)
    document.to_file(path)


_WRITERS = {
    "txt": _write_text,
    "json": _write_json,
    "srt": _write_subtitles,
    "vtt": _write_subtitles,
    "textgrid": _write_textgrid,
    "eaf": _write_elan,
}
