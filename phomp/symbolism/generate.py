"""Build a pair set by steps 1 to 5 of the paper's section 2.2.1."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence

from phomp.core.errors import PhompError, counted
from phomp.core.progress import Progress, silent
from phomp.symbolism.contexts import SHIPPED_CONTEXTS, Contexts, load_contexts
from phomp.symbolism.inventory import Inventory, Phonestheme, shipped_inventory
from phomp.symbolism.pairs import Context, MinimalPair
from phomp.symbolism.words import Bases, WordMaker, sample_bases

PAIRS_PER_PHONESTHEME = 1000


def generate_pairs(
    seed: int = 0,
    per_phonestheme: int = PAIRS_PER_PHONESTHEME,
    *,
    inventory: Inventory | None = None,
    contexts: Contexts | None = None,
    bases: Bases | None = None,
    progress: Progress = silent,
) -> list[MinimalPair]:
    """Pairs with distinct control words for each phonestheme. The same seed gives the same set.

    By default the bases are sampled from English spelling.
    """
    if per_phonestheme < 1:
        raise PhompError("Ask for at least one pair a phonestheme.")
    inventory = inventory or shipped_inventory()
    contexts = contexts or load_contexts(SHIPPED_CONTEXTS, inventory)
    if bare := [name for name in inventory if not contexts.get(name)]:
        raise PhompError(f"There are no contexts for {', '.join(bare)}. Write or draft some.")
    rng = random.Random(seed)
    bases = bases or {initial: sample_bases(initial=initial, rng=rng) for initial in (True, False)}
    dealer = _Dealer(inventory, contexts, bases, rng)
    pairs = []
    for done, phonestheme in enumerate(inventory.values()):
        progress("Making pairs", done / len(inventory))
        pairs += dealer.pairs(phonestheme, per_phonestheme)
    return pairs


class _Dealer:
    def __init__(
        self,
        inventory: Inventory,
        contexts: Contexts,
        bases: Bases,
        rng: random.Random,
    ) -> None:
        self._inventory, self._contexts, self._bases, self._rng = inventory, contexts, bases, rng
        self._maker = WordMaker(inventory)
        self._carried = {
            context: {name for name, each in inventory.items() if each.is_in_text(str(context))}
            for own in contexts.values()
            for context in own
        }
        self._treatment_uses: Counter[str] = Counter()

    def pairs(self, phonestheme: Phonestheme, count: int) -> list[MinimalPair]:
        """Spellings take turns, and so do contexts, so that both are evenly used."""
        spellings = phonestheme.spellings
        words = {spelling: self._controls(phonestheme, spelling) for spelling in spellings}
        own = self._contexts[phonestheme.id]
        contexts = self._shuffled(own) * (count // len(own) + 1)
        turns = self._shuffled([spellings[n % len(spellings)] for n in range(count)])
        pairs: list[MinimalPair] = []
        for spelling, context in zip(turns, contexts, strict=False):
            made = (self._pair(phonestheme, spelling, *word, context) for word in words[spelling])
            pair = next(filter(None, made), None)
            if pair is None:
                raise PhompError(
                    f"The bases ran out after {counted(len(pairs), 'pair')} for {phonestheme.id}. "
                    f"Ask for fewer pairs. "
                    f"The spelling {spelling} must occur in common English words and "
                    "needs another at the same position that shares no letter with it and is "
                    "absent from its contexts."
                )
            pairs.append(pair)
        return pairs

    def _controls(self, phonestheme: Phonestheme, spelling: str) -> Iterator[tuple[str, str]]:
        """Steps 2 and 3: deal the pool in a new random order, and keep the words that pass."""
        for base in self._shuffled(self._bases[phonestheme.initial]):
            if word := self._maker.make(phonestheme, spelling, base):
                yield base, word

    def _pair(
        self, phonestheme: Phonestheme, spelling: str, base: str, control: str, context: Context
    ) -> MinimalPair | None:
        """Steps 4 and 5: a random other phonestheme that makes a good word on the same base."""
        for rival in self._shuffled(list(self._inventory.values())):
            if rival.initial != phonestheme.initial or rival is phonestheme:
                continue
            both = {phonestheme.id, rival.id}
            if both & self._carried[context]:
                continue
            usable = [each for each in rival.spellings if not set(each) & set(spelling)]
            for variant in sorted(usable, key=self._treatment_uses.__getitem__):
                treatment = self._maker.make(rival, variant, base)
                if treatment and (crossed := self._borrow([rival], both)):
                    self._treatment_uses[variant] += 1
                    families = phonestheme.families | rival.families
                    strangers = [p for p in self._inventory.values() if not p.families & families]
                    return MinimalPair(
                        context.before.strip(),
                        control,
                        treatment,
                        context.after.strip(),
                        phonestheme.id,
                        rival.id,
                        wrong_context=self._borrow(strangers, both),
                        crossed_context=crossed,
                    )
        return None

    def _borrow(self, lenders: list[Phonestheme], absent: set[str]) -> Context | None:
        """A random context of one of the lenders in which no word carries an absent phonestheme."""
        for lender in self._shuffled(lenders):
            usable = [c for c in self._contexts[lender.id] if not absent & self._carried[c]]
            if usable:
                return self._rng.choice(usable)
        return None

    def _shuffled(self, items: Sequence) -> list:
        return self._rng.sample(items, len(items))
