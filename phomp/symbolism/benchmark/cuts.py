"""How a subword tokenizer cuts the control's phonestheme."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from phomp.symbolism.inventory import shipped_inventory
from phomp.symbolism.pairs import MinimalPair

if TYPE_CHECKING:
    from phomp.symbolism.scoring import Scorer

CUT_COLUMNS = ["one_token_control", "split_control"]


def describe_cuts(scorer: "Scorer", pairs: Sequence[MinimalPair]) -> pd.DataFrame:
    """A row a pair, of 1 and 0; NaN where the control has no shipped phonestheme."""
    ends = scorer.token_ends([pair.sentences[0] for pair in pairs])
    return pd.DataFrame(map(cut, pairs, ends), columns=CUT_COLUMNS, dtype=float)


def cut(pair: MinimalPair, token_ends: Collection[int]) -> tuple[bool | None, bool | None]:
    """Whether the phonestheme is a token of its own, and whether a token ends inside it.

    >>> pair = MinimalPair("A", "glim", "snim", "shone.", phonestheme="gl-")
    >>> cut(pair, [1, 4, 6]), cut(pair, [1, 6]), cut(pair, [1, 3, 6])
    ((True, False), (False, False), (False, True))
    """
    phonestheme, word = shipped_inventory().get(pair.phonestheme or ""), pair.control.lower()
    if phonestheme is None:
        return None, None
    has = word.startswith if phonestheme.initial else word.endswith
    length = max(map(len, filter(has, phonestheme.spellings)), default=0)
    if not length:
        return None, None
    left, spaced_word, _ = pair.sentences[0]
    word_end = len(left) + len(spaced_word)
    start = word_end - (len(pair.control) if phonestheme.initial else length)
    stop, bounds = start + length, {0, *token_ends}
    is_split = any(start < end < stop for end in bounds)
    # The space before a word goes into its first token.
    opens = start in bounds or (phonestheme.initial and len(left) in bounds)
    return opens and stop in bounds and not is_split, is_split
