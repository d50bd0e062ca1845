"""How an n-gram model lies in memory: one sorted table for each order."""

from typing import Literal, NamedTuple

import numpy as np

Unit = Literal["word", "char"]

MAX_ORDER = 12
MARKERS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)
SPACE = "<space>"
"""A character model's token for the gap between words."""


class Level(NamedTuple):
    """The n-grams of one order.

    An n-gram's key is its context's row in the level below, times the size of the vocabulary,
    plus its last token. A unigram's key, and so its row, is its token.
    """

    keys: np.ndarray
    log10_probs: np.ndarray
    log10_backoffs: np.ndarray

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The rows of these keys; -1 for one that is absent."""
        rows = np.searchsorted(self.keys, keys)
        found = rows < len(self.keys)
        found[found] = self.keys[rows[found]] == keys[found]
        return np.where(found, rows, -1)


def split(line: str, unit: Unit) -> list[str]:
    """A sentence's tokens. Some corpora come with sentence markers, which are not words.

    >>> split("<s> a bc </s>", "char")
    ['a', '<space>', 'b', 'c']
    """
    words = line.replace("<UNK>", MARKERS[UNKNOWN]).split()
    if "s>" in line:
        words = [word for word in words if word not in MARKERS[START:]]
    return words if unit == "word" else [SPACE if c == " " else c for c in " ".join(words)]
