"""Labels and n-gram models, laid out for the compiled search."""

import math
from collections.abc import Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from phomp.core.ngram import NgramModel
from phomp.core.ngram.kneser_ney import estimate
from phomp.core.ngram.levels import END, MARKERS, START, UNKNOWN, Level
from phomp.core.ngram.levels import SPACE as SPACE_TOKEN
from phomp.speech.lexicon import Lexicon
from phomp.speech.search.compiled import NGRAM, PREFIX, SPACE, Spellings, Tables, link

LETTER_ORDER = 7
LETTER_BONUS = 0.25
"""The share of a letter's unigram surprisal that a mixture gives back, lest it drop letters."""
_TRUSTED_CHARACTERS = 100_000
_MOST_CHARACTERS = 6_000_000  # a character model takes 200 bytes for each while it is built
_TRUST_POWER = 1 / 3
_LEAST_LOG10 = -300  # an ARPA file may say -inf

PLAIN = Tables(*(np.empty(0, kind) for kind in (NGRAM, PREFIX, NGRAM, np.int64, float)))


class Symbols:
    """The characters that a set of labels writes, numbered."""

    def __init__(self, labels: tuple[str, ...]) -> None:
        self.labels = list(dict.fromkeys(["", *labels]))
        """Distinct, with the blank first."""
        self.letters = sorted(set("".join(labels)) - {" "})
        self.count = SPACE + 1 + len(self.letters)
        points = np.array([ord(char) for char in (" ", *self.letters)])
        self._of_code_point = np.full(points.max() + 1, UNKNOWN, np.int32)
        self._of_code_point[points] = np.arange(SPACE, self.count)
        number = {label: index for index, label in enumerate(self.labels)}
        label_of_column = np.array([number[label] for label in labels], np.int32)
        self.columns = np.unique(label_of_column, return_index=True)[1]
        """The first column of each distinct label."""
        self.spellings = Spellings(
            label_of_column,
            np.cumsum([0, *map(len, self.labels)]),
            self.encode("".join(self.labels)),
        )

    @staticmethod
    @lru_cache(maxsize=16)
    def of(labels: tuple[str, ...]) -> "Symbols":
        return Symbols(labels)

    def encode(self, text: str) -> np.ndarray:
        """The symbols of a text that the labels can write."""
        return self._of_code_point[np.frombuffer(text.encode("utf-32-le"), np.uint32)]


class OpenVocabulary:
    """A word model mixed half and half with a character model of the same cleaned lines."""

    def __init__(
        self,
        words: NgramModel,
        lines: Sequence[str],
        labels: tuple[str, ...],
        order: int = LETTER_ORDER,
        bonus: float = LETTER_BONUS,
    ) -> None:
        self.words = words
        characters = sum(map(len, lines))
        lines = lines[:: 1 + characters // _MOST_CHARACTERS]
        self.trust = min(1.0, (characters / _TRUSTED_CHARACTERS) ** _TRUST_POWER)
        """Scales its log-probabilities: a short text would overrule a good acoustic model."""
        symbols = Symbols.of(labels)
        # Spaces stand in for the two markers, and a third ends the last word like any other.
        texts = [f" {' '.join(line.replace(MARKERS[UNKNOWN], '').split())}  " for line in lines]
        stream = symbols.encode("".join(texts)).astype(np.int64)
        ends = np.cumsum([*map(len, texts)])
        stream[ends - 1], stream[np.r_[0, ends[:-1]]] = END, START
        uniform = (np.arange(symbols.count) != START) / (symbols.count - 1)
        self.letters = _ngram_trie(estimate(stream, order, uniform))
        counts = np.bincount(stream, minlength=symbols.count) + 1
        self.bonuses = -bonus * np.log(counts / counts.sum())


LanguageModel = NgramModel | OpenVocabulary


def tables_of(lm: LanguageModel, labels: tuple[str, ...]) -> Tables:
    """Built once, so that a decoder with new weights is ready at once."""
    built = _TABLES.setdefault(lm, {})
    if labels not in built:
        built[labels] = _tables(lm, labels)
    return built[labels]


def _tables(lm: LanguageModel, labels: tuple[str, ...]) -> Tables:
    symbols = Symbols.of(labels)
    if isinstance(lm, OpenVocabulary):
        return tables_of(lm.words, labels)._replace(
            letters=lm.letters, letter_tokens=np.arange(symbols.count), bonuses=lm.bonuses
        )
    lexicon = Lexicon.of(lm, labels)
    if lm.unit == "word":
        return PLAIN._replace(
            words=_ngram_trie(lm.levels), lexicon=_prefix_trie(lm, lexicon, symbols)
        )
    tokens = [*MARKERS, SPACE_TOKEN, *map(lexicon.words.get, symbols.letters)]
    ids = np.array([lm.ids.get(token or "", UNKNOWN) for token in tokens], np.int64)
    return PLAIN._replace(letters=_ngram_trie(lm.levels), letter_tokens=ids)


def _ngram_trie(levels: Sequence[Level]) -> np.ndarray:
    """The root, every n-gram in order of length, and a node that closes the last one's children."""
    size = len(levels[0].keys)
    offsets = np.cumsum([0, 1, *(len(level.keys) for level in levels)])
    trie = np.zeros(offsets[-1] + 1, NGRAM)
    trie["first_child"] = offsets[-1]
    for n, level in enumerate(levels, 1):
        parents, nodes = trie[offsets[n - 1] : offsets[n]], trie[offsets[n] : offsets[n + 1]]
        rows, nodes["token"] = np.divmod(level.keys, size)
        children = np.bincount(rows, minlength=len(parents))
        parents["first_child"] = offsets[n] + children.cumsum() - children
        nodes["log_prob"] = level.log10_probs.clip(min=_LEAST_LOG10) * math.log(10)
        if n < len(levels):
            nodes["backoff"] = level.log10_backoffs.clip(min=_LEAST_LOG10) * math.log(10)
    link(trie)
    return trie


def _prefix_trie(lm: NgramModel, lexicon: Lexicon, symbols: Symbols) -> np.ndarray:
    words = np.array([lm.ids[word] for word in lexicon.words.values()])
    lengths = np.array([*map(len, lexicon.words)])
    text, places = symbols.encode("".join(lexicon.words)), lengths.cumsum() - lengths
    probs = 10.0 ** lm.levels[0].log10_probs[words].astype(float).clip(min=_LEAST_LOG10)
    layers = [np.zeros(1, PREFIX)]
    parents: list[np.ndarray] = []
    nodes, total = np.zeros(len(words), np.int64), 1
    while len(words):
        depth = len(parents)
        keys, rows = np.unique(nodes * symbols.count + text[places + depth], return_inverse=True)
        layer = np.zeros(len(keys), PREFIX)
        above, layer["token"] = np.divmod(keys, symbols.count)
        layer["log_mass"] = np.log(np.bincount(rows, probs))
        goes_on = lengths > depth + 1
        layer["word"][rows[~goes_on]] = words[~goes_on]
        layers.append(layer)
        parents.append(above)
        nodes, total = (total + rows)[goes_on], total + len(keys)
        words, lengths, places, probs = (each[goes_on] for each in (words, lengths, places, probs))
    trie = np.concatenate([*layers, np.zeros(1, PREFIX)])
    trie["first_child"] = 1 + np.searchsorted(np.concatenate(parents), np.arange(len(trie)))
    return trie


_TABLES: WeakKeyDictionary[LanguageModel, dict[tuple[str, ...], Tables]] = WeakKeyDictionary()
