"""Group timed words into phrases that can be read as subtitles."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from phomp.speech.hypothesis import Attached, Word

_PAUSE_MS = 500
_LONGEST_PHRASE_MS = 7000
_LINE_CHARACTERS = 42  # a subtitle has two such lines
_NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Span(NamedTuple):
    start_ms: int
    end_ms: int
    text: str
    gap: str = " "
    """What parts it from the text before it."""


def running_text(words: Sequence[Word]) -> str:
    return "".join(_gap(word) + word.text for word in words).removeprefix(" ")


def _gap(word: Word) -> str:
    return "" if isinstance(word, Attached) else " "


def word_spans(words: Sequence[Word]) -> list[Span]:
    """Praat and ELAN take no interval that lacks a length or overlaps another."""
    spans, end_ms = [], 0
    for word in words:
        if text := " ".join(_NOT_IN_XML.sub(" ", word.text).split()):
            start_ms = max(end_ms, round(1000 * word.start_s))
            end_ms = max(start_ms + 1, round(1000 * word.end_s))
            spans.append(Span(start_ms, end_ms, text, _gap(word)))
    return spans


def cut_phrases(words: list[Span]) -> list[list[Span]]:
    """Cut at each pause, and at the widest gap where a phrase grows too long to read."""
    phrases: list[list[Span]] = []
    for word in words:
        if not phrases or word.start_ms - phrases[-1][-1].end_ms >= _PAUSE_MS:
            phrases.append([])
        phrases[-1].append(word)
        while len(last := phrases[-1]) > 1 and not _is_readable(last):
            cuts = range(len(last) - 1, (len(last) - 1) // 3, -1)
            cut = max(cuts, key=lambda index: last[index].start_ms - last[index - 1].end_ms)
            phrases[-1:] = [last[:cut], last[cut:]]
    return phrases


def _is_readable(phrase: list[Span]) -> bool:
    is_brief = phrase[-1].end_ms - phrase[0].start_ms <= _LONGEST_PHRASE_MS
    return is_brief and max(map(len, subtitle_lines(phrase))) <= _LINE_CHARACTERS


def subtitle_lines(phrase: list[Span]) -> list[str]:
    """One line, or two that are as even as can be."""
    text = joined(phrase).text
    if len(text) <= _LINE_CHARACTERS:
        return [text]
    cuts = [index for index, char in enumerate(text) if char == " "]
    cuts += [len(joined(phrase[:n]).text) for n in range(1, len(phrase)) if not phrase[n].gap]
    choices = ([text[:cut], text[cut:].lstrip()] for cut in cuts)
    return min(choices, key=lambda lines: max(map(len, lines)), default=[text])


def joined(phrase: list[Span]) -> Span:
    text = "".join(word.gap + word.text for word in phrase).lstrip()
    return Span(phrase[0].start_ms, phrase[-1].end_ms, text)
