"""How thinly a text spreads over its words: the eight measures of Taguchi's section 4.3."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from phomp.core.errors import PhompError

_LINE_END = -1


@dataclass(frozen=True)
class Sparsity:
    """Measures over N whitespace tokens of V types. Most depend on N."""

    h_unigram: float
    """The entropy of a word, over log₂ V."""
    h_bigram: float
    """The entropy of a word given the one before it on its line, over log₂ V; 0 without pairs."""
    zipf_slope: float
    """The least-squares slope of log frequency on log rank."""
    ttr: float
    """V / N."""
    hlr: float
    """Words seen once, over N."""
    tpm: float
    """The probability mass of words with p ≤ 0.01."""
    gini: float
    """From 0, where all words are equally common, to below 1."""
    awl: float
    """Mean characters a token."""
    tokens: int
    types: int


def measure(lines: Iterable[str]) -> Sparsity:
    """Lines are used as given, case and punctuation included. No bigram spans two lines.

    >>> sparsity = measure(["a b a c", "a b"])
    >>> sparsity.tokens, sparsity.types, sparsity.ttr
    (6, 3, 0.5)
    """
    words, stream = _numbered(lines)
    if len(words) < 2:
        raise PhompError("A text needs at least two different words, with spaces between words.")
    counts = np.bincount(stream[stream != _LINE_END])
    tokens, types = int(counts.sum()), len(words)
    ranks, ascending = np.arange(1, types + 1), np.sort(counts)
    within_line = (stream[:-1] != _LINE_END) & (stream[1:] != _LINE_END)
    first, second = stream[:-1][within_line], stream[1:][within_line]
    bigrams, bigram_counts = np.unique(first * types + second, return_counts=True)
    first_counts = np.bincount(first, minlength=types)[bigrams // types]
    return Sparsity(
        h_unigram=_entropy(counts, tokens, types),
        h_bigram=_entropy(bigram_counts, first_counts, types),
        zipf_slope=float(np.polyfit(np.log(ranks), np.log(ascending[::-1]), 1)[0]),
        ttr=types / tokens,
        hlr=int((counts == 1).sum()) / tokens,
        tpm=int(counts[100 * counts <= tokens].sum()) / tokens,
        gini=int((2 * ranks - types - 1) @ ascending) / (types * tokens),
        awl=int(counts @ [len(word) for word in words]) / tokens,
        tokens=tokens,
        types=types,
    )


def ranked_counts(lines: Iterable[str]) -> list[tuple[str, int]]:
    """Each word with its count, commonest first."""
    return Counter(word for line in lines for word in line.split()).most_common()


def sample_lines(lines: Sequence[str], tokens: int, seed: int) -> list[str]:
    """Whole lines in a random order; only the last is cut, to make exactly `tokens` tokens.

    >>> sample_lines(["a b c", "a b c", "a b c"], 5, seed=0)
    ['a b c', 'a b']
    """
    sample = []
    for line in Random(seed).sample(lines, len(lines)):
        if tokens <= 0:
            break
        words = line.split()[:tokens]
        sample.append(" ".join(words))
        tokens -= len(words)
    return sample


def _numbered(lines: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The types, and the text as their numbers, with a mark at the end of each line."""
    numbers: dict[str, int] = {}
    stream = array("q")
    for line in lines:
        stream.extend([numbers.setdefault(word, len(numbers)) for word in line.split()])
        stream.append(_LINE_END)
    return list(numbers), np.asarray(stream)


def _entropy(counts: np.ndarray, context_counts: np.ndarray | int, types: int) -> float:
    shares = counts / counts.sum()
    return float((shares * np.log2(context_counts / counts)).sum() / np.log2(types))
