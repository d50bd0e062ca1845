"""How several transcripts of one recording differ from each other."""

from collections.abc import Mapping
from dataclasses import dataclass

from phomp.speech.error_rates import align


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
