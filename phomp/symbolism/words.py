"""Pseudo-words: bases sampled from English spelling, and the filters a word must pass."""

import random
import re
from collections import Counter
from functools import cache

import wordfreq

from phomp.core.errors import PhompError
from phomp.core.paths import ASSETS, StrPath
from phomp.core.table_rows import Row
from phomp.core.tables import read_lines, read_table, write_table
from phomp.symbolism.inventory import Inventory, Phonestheme, is_initial

COMMON_WORDS = 10_000
POOL_SIZE = 9_000

Bases = dict[bool, list[str]]
"""The pool for initial phonesthemes under True, and for final ones under False."""

_VOWEL = "(?:ee|ea|oo|oa|ai|ou|au|oi|[aeiou])"
_CONSONANTS = "[^aeiouy]"
_TWO_SYLLABLES = re.compile(
    f"(?P<onset>{_CONSONANTS}{{0,3}})(?P<first>{_VOWEL})(?P<middle>{_CONSONANTS}{{1,3}})"
    f"(?P<ending>{_VOWEL}{_CONSONANTS}{{1,2}}|[aiou]{_CONSONANTS}e|[aoy])"
)
# Such an ending would fix the part of speech, and not every context would fit.
_INFLECTED = re.compile("(?:ed|ly|est|[^su]s)$")
_OVERLONG = re.compile("[aeiou]{2}(?!ch|sh|th|st|n[dt])[^aeiouy]{2}|[aeiou]{2}[^aeiouy]{3}")
_TOO_RARE = 3


def sample_bases(*, initial: bool, rng: random.Random) -> list[str]:
    """The pool of bases for one position: what follows an initial cluster, or precedes a final one.

    Pieces of common two-syllable words are joined at random, each as often as English has it.
    No phonestheme has a say, so no base suits one better than another by design.
    """
    words = [
        match
        for word in _common_words()
        if (match := _TWO_SYLLABLES.fullmatch(word)) and not _INFLECTED.search(word)
    ]
    pieces = {name: _usual([w[name] for w in words]) for name in _TWO_SYLLABLES.groupindex}
    layout = ("first", "middle", "ending") if initial else ("onset", "first", "middle")
    bases: dict[str, None] = {}
    for _ in range(20 * POOL_SIZE):
        base = "".join(rng.choice(pieces[name]) for name in layout)
        # A base that is a word would bring its own meaning.
        is_word = len(base) > 3 and base in _common_word_set()
        if _is_natural(base) and not is_word and not _OVERLONG.search(base):
            bases[base] = None
            if len(bases) == POOL_SIZE:
                break
    return list(bases)


def load_bases(path: StrPath) -> Bases:
    """Read a table of position and base."""
    pools: dict[bool, dict[str, None]] = {True: {}, False: {}}

    def add(row: Row) -> None:
        base = row["base"].lower().strip("-")
        if not re.fullmatch("[a-z]+", base):
            raise PhompError("A base is letters a to z.")
        pools[is_initial(row["position"])][base] = None

    read_table(path, [("position", "base")], add)
    return {initial: list(pool) for initial, pool in pools.items()}


def save_bases(bases: Bases, path: StrPath) -> None:
    names = {True: "initial", False: "final"}
    write_table(path, ("position", "base"), [(names[i], base) for i in bases for base in bases[i]])


class WordMaker:
    """Joins clusters to bases, and keeps the results that are fit for a pair."""

    def __init__(self, inventory: Inventory) -> None:
        self._other_end = {
            initial: [each for each in inventory.values() if each.initial != initial]
            for initial in (True, False)
        }

    def make(self, phonestheme: Phonestheme, spelling: str, base: str) -> str | None:
        """The pseudo-word, or None if it is real, unnatural, ambiguous or offensive."""
        word = phonestheme.attach(spelling, base)
        fit = (
            _is_natural(word)
            and _keeps_cluster(spelling, base, initial=phonestheme.initial)
            and not any(other.is_in_word(word) for other in self._other_end[phonestheme.initial])
            and not is_offensive(word)
            and word not in wordfreq.get_frequency_dict("en")
        )
        return word if fit else None


def is_offensive(word: str) -> bool:
    return _offensive().search(word) is not None


def _keeps_cluster(spelling: str, base: str, *, initial: bool) -> bool:
    """Whether the cluster, and the base, read the same whatever they are joined to."""
    if initial:
        # sp + r… is spr-; sc + e… is said as s; squ + u… is not said at all.
        softened = spelling[-1] in "cg" and base[0] in "ei"
        return base[0] in "aeiou" and not softened and spelling[-1] != base[0]
    # …e + am is -eam; w + ash is said wosh; c and g change their sound with the vowel after them.
    # The first letter is a consonant so that the article "a" fits every word.
    return (
        base[-1] not in "aeiouywcgq" and base[0] not in "aeioux" and base[:3] not in ("hon", "hou")
    )


def _is_natural(word: str) -> bool:
    known = _common_trigrams()
    return all(word[start : start + 3] in known for start in range(len(word) - 2))


def _usual(pieces: list[str]) -> list[str]:
    counts = Counter(pieces)
    return [piece for piece in pieces if piece and counts[piece] >= _TOO_RARE]


@cache
def _common_words() -> list[str]:
    return [
        word for word in wordfreq.top_n_list("en", COMMON_WORDS) if re.fullmatch("[a-z]+", word)
    ]


@cache
def _common_word_set() -> frozenset[str]:
    return frozenset(_common_words())


@cache
def _common_trigrams() -> frozenset[str]:
    return frozenset(w[start : start + 3] for w in _common_words() for start in range(len(w) - 2))


@cache
def _offensive() -> re.Pattern[str]:
    lines = read_lines(ASSETS / "offensive.txt")
    return re.compile("|".join(line for line in lines if not line.startswith("#")))
