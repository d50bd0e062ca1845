"""How several transcripts of one recording differ from each other."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby

from phomp.speech.error_rates import align

_WORDS_SHOWN_WHOLE = 20


@dataclass(frozen=True)
class Comparison:
    words: list[tuple[str, bool]]
    """Each word, and whether it is marked. An empty word stands where one was left out."""
    same_as: str | None
    """The first earlier transcript with the same text."""


def compare(texts: Mapping[str, str]) -> dict[str, Comparison]:
    """Mark what differs from the first transcript, and in the first what any other changed.

    >>> compare({"greedy": "a kat", "beam": "a cat"})["greedy"].words
    [('a', False), ('kat', True)]
    """
    first = next(iter(texts.values()))
    changed: set[int] = set()
    marked = {}
    for text in set(texts.values()) - {first}:
        aligned = align(first, text)
        marked[text] = [(word.hypothesis, word.kind != "equal") for word in aligned]
        originals = [word for word in aligned if word.kind != "insert"]
        changed |= {place for place, word in enumerate(originals) if word.kind != "equal"}
    marked[first] = [(word, place in changed) for place, word in enumerate(first.split())]
    earliest = {text: name for name, text in reversed(list(texts.items()))}
    return {
        name: Comparison(marked[text], None if earliest[text] == name else earliest[text])
        for name, text in texts.items()
    }


def excerpt_of_changes(best: str, other: str) -> list[tuple[str, bool]]:
    """The other text with its changes marked. In a long one, "…" stands for what is far from any.

    >>> excerpt_of_changes("a cat", "a kat")
    [('a', False), ('kat', True)]
    """
    words = [(word.hypothesis, word.kind != "equal") for word in align(best, other)]
    if len(words) <= _WORDS_SHOWN_WHOLE:
        return words
    changes = [place for place, (_, differs) in enumerate(words) if differs] or [0]
    near = {place + offset for place in changes for offset in range(-3, 4)}
    shown = []
    for is_near, run in groupby(enumerate(words), lambda numbered: numbered[0] in near):
        shown += [word for _, word in run] if is_near else [("…", False)]
    return shown
