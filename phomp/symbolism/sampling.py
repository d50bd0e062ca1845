"""Take part of a set of pairs, evenly."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from phomp.core.errors import PhompError
from phomp.symbolism.pairs import Context, MinimalPair


def decks(pairs: Sequence[MinimalPair]) -> dict[str | None, list[int]]:
    """Each phonestheme's pairs by index, in a fixed shuffle in which contexts take turns."""
    turns: Counter[tuple[str | None, Context]] = Counter()
    groups = defaultdict(list)
    # Ids are hashes, so their order is a fixed shuffle.
    for index in sorted(range(len(pairs)), key=lambda index: pairs[index].id):
        place = pairs[index].phonestheme, pairs[index].context
        turns[place] += 1
        groups[place[0]].append((turns[place], index))
    return {
        name: [index for _, index in sorted(group, key=lambda entry: entry[0])]
        for name, group in groups.items()
    }


def sample_pairs(pairs: Sequence[MinimalPair], per_phonestheme: int) -> list[MinimalPair]:
    """Whole pairs, spread evenly over the contexts. A larger sample holds every smaller one."""
    if per_phonestheme < 1:
        raise PhompError("Ask for at least one pair a phonestheme.")
    kept = [index for deck in decks(pairs).values() for index in deck[:per_phonestheme]]
    return [pairs[index] for index in sorted(kept)]
