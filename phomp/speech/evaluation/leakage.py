"""Keep the sentences under evaluation away from the language models."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, groupby
from typing import NamedTuple

import regex

from phomp.core.ngram import NgramModel
from phomp.core.ngram.levels import MARKERS
from phomp.core.progress import Progress, reported, silent
from phomp.speech.normalize import UNSPACED, Alphabet, split_sentences

LONG_WORDS = 5
_MOST_CHECKED = 500
_AT_ONCE = 10_000
_LETTER = r"[[\p{L}\p{M}\p{N}]--[ʼʻ]]"
_RUN = regex.compile(rf"{UNSPACED}\p{{M}}*|[{_LETTER}--{UNSPACED}]+", regex.V1)
_WORD = regex.compile(rf"{UNSPACED}|\S*?{_LETTER}[\S--{UNSPACED}]*", regex.V1)
_DOTS = str.maketrans({"ı": "i", "\N{COMBINING DOT ABOVE}": None})  # Turkish has two kinds of i


class Purged(NamedTuple):
    lines: tuple[str, ...]
    sentences: int
    """How many different sentences were found and taken out."""


class Overlap(NamedTuple):
    known: list[str]
    """The long sentences whose every stretch of the model's order is one of its n-grams."""
    long: int

    @property
    def is_leak(self) -> bool:
        return 2 * len(self.known) > self.long


def purge(lines: Sequence[str], references: Iterable[str], progress: Progress = silent) -> Purged:
    """Take references, and their sentences, out of a text, whatever their case and punctuation.

    Long ones go wherever they stand, even across lines; the words around them stay.

    >>> purge(["Yes!", "So we all went home early, yes."], ["yes", "We all went home early."])
    Purged(lines=('So', 'yes'), sentences=2)
    """
    units = {part for text in references for part in (text, *split_sentences(text))}
    keys = {_key(unit) for unit in units} - {""}
    long = {_key(unit) for unit in units if len(_WORD.findall(unit)) >= LONG_WORDS}
    found, sentences = set(), []
    for line in reported(lines, progress, "Taking the test sentences out", every=2000):
        parts = split_sentences(unicodedata.normalize("NFC", line))
        for part in [line] if len(parts) > 1 and _key(line) in keys else parts:
            if (key := _key(part)) in keys:
                found.add(key)
            else:
                sentences.append(part)

    kept: list[str] = []
    for sentence, cuts in zip(sentences, _cuts(sentences, long, found, progress), strict=True):
        kept += _uncut(sentence, cuts) if any(cuts) else [sentence]
    return Purged(tuple(kept if found else lines), len(found))


def overlap(lm: NgramModel, references: Iterable[str], alphabet: Alphabet) -> Overlap:
    """Order 1 and character models know nearly any sentence, so they tell nothing."""
    if lm.order < 2 or lm.unit != "word":
        return Overlap([], 0)
    # The model may write a word in any case, and with its punctuation.
    spellings = defaultdict(list)
    for token in lm.tokens[len(MARKERS) :]:
        spellings[_key(token)].append(token)

    def holds(words: list[str]) -> bool:
        endings: set[tuple[str, ...]] = {()}
        for key in filter(None, map(_key, words)):
            longer = (
                (*ending[1 - lm.order :], token) for ending in endings for token in spellings[key]
            )
            endings = {each for each in longer if lm.matches(" ".join(each))[-2][1] >= len(each)}
        return bool(endings)

    def is_known(text: str) -> bool:
        return holds(text.split()) or holds(alphabet.normalize(text).split())

    fewest = max(LONG_WORDS, lm.order)
    long = [text for text in dict.fromkeys(references) if len(text.split()) >= fewest]
    long = long[:: 1 + len(long) // _MOST_CHECKED]
    known = [text for text in long if all(map(is_known, _checked_parts(text, lm)))]
    return Overlap(known, len(long))


def _checked_parts(text: str, lm: NgramModel) -> list[str]:
    """A model of one sentence a line has no n-gram across two."""
    return [part for part in split_sentences(text) if len(part.split()) >= lm.order] or [text]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold().translate(_DOTS)


def _runs(text: str) -> list[str]:
    return _RUN.findall(_folded(text))


def _key(text: str) -> str:
    return "".join(_runs(text))


def _cuts(
    sentences: list[str], keys: set[str], found: set[str], progress: Progress
) -> Iterator[bytearray]:
    """For each sentence, which of its runs of letters are part of a key. Adds those to `found`."""
    longest, is_cut = max(map(len, keys), default=0), bytearray()
    for first in reported(range(0, len(sentences), _AT_ONCE), progress, "Looking inside lines"):
        runs = [_runs(sentence) for sentence in sentences[first : first + _AT_ONCE]]
        searched, letters_ahead = list(chain(*runs)), 0
        for following in range(first + _AT_ONCE, len(sentences)):  # a key may go on past the block
            if letters_ahead >= longest:
                break
            searched += (ahead := _runs(sentences[following]))
            letters_ahead += sum(map(len, ahead))
        is_cut = is_cut.ljust(len(searched), b"\0")
        for key, start, end in _occurrences(searched, keys):
            found.add(key)
            is_cut[start:end] = b"\1" * (end - start)
        for each in runs:
            yield is_cut[: len(each)]
            del is_cut[: len(each)]


def _occurrences(runs: list[str], keys: set[str]) -> Iterator[tuple[str, int, int]]:
    """Each key that whole runs of letters spell, with the first run and the one after the last."""
    letters, width = "".join(runs), min(map(len, keys), default=0)
    lengths = defaultdict(set)
    for key in keys:
        lengths[key[:width]].add(len(key))
    run_at = {offset: run for run, offset in enumerate(accumulate(map(len, runs), initial=0))}
    for offset, run in run_at.items():
        for length in lengths.get(letters[offset : offset + width], ()):
            if offset + length in run_at and (key := letters[offset : offset + length]) in keys:
                yield key, run, run_at[offset + length]


def _uncut(sentence: str, cuts: bytearray) -> Iterator[str]:
    for is_cut, marked in groupby(zip(cuts, _RUN.finditer(sentence), strict=False), lambda m: m[0]):
        if not is_cut:
            runs = [run for _, run in marked]
            yield sentence[runs[0].start() : runs[-1].end()]
