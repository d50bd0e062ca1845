"""Interpolated modified Kneser-Ney (Chen and Goodman), with the conventions of KenLM's lmplz."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from phomp.core.ngram.levels import START, Level

_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


class _Counted(NamedTuple):
    keys: np.ndarray
    counts: np.ndarray
    suffixes: np.ndarray
    """Each n-gram's row in the level below, without its first token."""


def estimate(tokens: np.ndarray, order: int, base: np.ndarray) -> list[Level]:
    """`tokens` holds sentences end to end, with their markers; unigrams back off to `base`."""
    size = len(base)
    levels: list[Level] = []
    lower_probs = base
    for keys, counts, suffixes in _count(tokens, order, size):
        contexts = keys // size
        taken = _discounts(counts)[np.minimum(counts, 3)]
        context_count = len(levels[-1].keys) if levels else 1
        totals = np.bincount(contexts, counts, context_count)
        freed = np.bincount(contexts, taken, context_count)
        backoffs = np.divide(freed, totals, out=np.ones(context_count), where=totals > 0)
        probs = (counts - taken) / totals[contexts] + backoffs[contexts] * lower_probs[suffixes]
        if levels:
            levels[-1].log10_backoffs[:] = np.log10(backoffs)
        else:
            probs[START] = 1  # never predicted; lmplz writes 0 for it
        log10_probs = np.log10(probs).clip(max=0).astype(np.float32)
        levels.append(Level(keys, log10_probs, np.zeros_like(log10_probs)))
        lower_probs = probs
    return levels


def _count(tokens: np.ndarray, order: int, size: int) -> Iterator[_Counted]:
    """Raw counts at the top order and after <s>; elsewhere, of distinct tokens to the left."""
    unigrams = np.arange(size)
    level = _Counted(unigrams, np.bincount(tokens, minlength=size) * (unigrams != START), unigrams)
    row_at = tokens.copy()  # at each place, the row of the n-gram that ends there
    # Places stay in their n-grams' order, so each sort has only short runs left to arrange.
    places = np.argsort(tokens, kind="stable")
    rows, following = tokens[places], np.append(tokens[1:], START)
    for _ in range(1, order):
        added = following[places]
        fits = added != START
        keys = (rows * size + added)[fits]
        by_key = np.argsort(keys, kind="stable")
        keys, places = keys[by_key], places[fits][by_key] + 1
        is_new = np.diff(keys, prepend=-1) != 0
        firsts, rows = np.flatnonzero(is_new), is_new.cumsum() - 1
        suffixes = row_at[places[firsts]]
        row_at[places] = rows
        # Only an n-gram that starts with <s> has nothing to its left.
        to_the_left = np.bincount(suffixes, minlength=len(level.keys))
        yield level._replace(counts=np.where(to_the_left > 0, to_the_left, level.counts))
        level = _Counted(keys[firsts], np.diff(firsts, append=len(keys)), suffixes)
    yield level


def _discounts(counts: np.ndarray) -> np.ndarray:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)
    if not seen[1:4].all():
        return _FALLBACK_DISCOUNTS
    times = np.arange(1, 4)
    discounts = times - (times + 1) * seen[1] / (seen[1] + 2 * seen[2]) * seen[2:5] / seen[1:4]
    return np.array([0, *discounts]) if (discounts > 1e-9).all() else _FALLBACK_DISCOUNTS
