"""Who sees which pairs, in which order and on which side."""

import hashlib
import random
from collections import Counter
from dataclasses import replace
from itertools import zip_longest
from typing import Literal, NamedTuple

from phomp.core.errors import PhompError, counted
from phomp.study.records import Trial
from phomp.study.settings import Settings
from phomp.symbolism.pair_files import load_pairs
from phomp.symbolism.pairs import MinimalPair
from phomp.symbolism.sampling import decks

_SHOWN_WHOLE_UP_TO = 100
_DEFINING = ("recruitment", "attention_checks", "practice", "seed", "simulated")


class _Item(NamedTuple):
    pair: MinimalPair
    is_crossed: bool


class Design:
    """Deals each slot the same trials, whenever it is asked. Not for several threads at once."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._decks = _decks(settings)
        self._all = [pair for turn in zip_longest(*self._decks) for pair in turn if pair]
        self._practice = [MinimalPair.parse(text) for text in settings.practice]
        is_small = settings.items and len(self._all) <= _SHOWN_WHOLE_UP_TO
        usual = len(self._decks) if len(self._decks) > 1 else min(len(self._all), 43)
        self.trials = settings.trials or (len(self._all) if is_small else usual)
        if self.trials > len(self._all):
            pairs = counted(len(self._all), "pair")
            raise PhompError(f"The study has {pairs}, too few for {self.trials} trials.")
        if settings.design == "crossed" and not all(pair.crossed_context for pair in self._all):
            raise PhompError("A crossed design needs a crossed_context for every pair.")
        self._sides: list[list[bool]] = []
        self._leaning: Counter[object] = Counter()

    @property
    def pairs(self) -> list[MinimalPair]:
        """Every pair that can be shown, as it is shown."""
        is_crossed = self._settings.design == "crossed"
        return self._all + [crossed(pair) for pair in self._all if is_crossed]

    @property
    def hash(self) -> str:
        settings = self._settings
        texts = [(pair.phonestheme, pair.id) for pair in self.pairs]
        defining = (texts, self.trials, [getattr(settings, name) for name in _DEFINING])
        return hashlib.sha256(repr(defining).encode()).hexdigest()[:16]

    def deal(self, slot: int) -> list[Trial]:
        rng = random.Random(f"{self._settings.seed} order {slot}")
        while len(self._sides) <= slot:
            self._sides.append(self._balance_sides(len(self._sides)))
        trials = [
            self._trial("trial", *item, control_first)
            for item, control_first in zip(self._items(slot), self._sides[slot], strict=True)
        ]
        rng.shuffle(trials)
        checks, first_side = self._settings.attention_checks, rng.randrange(2)
        for number in reversed(range(checks)):  # one somewhere in each stretch of the study
            place = int(self.trials * (number + rng.uniform(0.25, 0.75)) / checks)
            trials.insert(place, self._check("a" if (number + first_side) % 2 else "b"))
        return [
            self._trial("practice", p, False, rng.random() < 0.5) for p in self._practice
        ] + trials

    def _items(self, slot: int) -> list[_Item]:
        """Slots take the decks in turn. In a crossed design, two share pairs and swap contexts."""
        is_crossed = self._settings.design == "crossed"
        turn = slot // 2 if is_crossed else slot
        each, left_over = divmod(self.trials, len(self._decks))
        if left_over or each > min(map(len, self._decks)):
            sources, each = [self._all], self.trials
        else:
            sources = self._decks
        pairs = [deck[(turn * each + n) % len(deck)] for deck in sources for n in range(each)]
        places = random.Random(f"{self._settings.seed} crossing {turn}").sample(
            range(self.trials), self.trials
        )
        return [
            _Item(pair, is_crossed and (place + slot) % 2 == 1)
            for pair, place in zip(pairs, places, strict=True)
        ]

    def _balance_sides(self, slot: int) -> list[bool]:
        """The control comes first in half the trials: those where it has done so least."""
        rng, leaning = random.Random(f"{self._settings.seed} sides {slot}"), self._leaning
        keys = [((p.id, is_crossed), p.phonestheme, "any") for p, is_crossed in self._items(slot)]
        leanings = [[leaning[key] for key in own] for own in keys]
        order = sorted(range(self.trials), key=lambda number: (leanings[number], rng.random()))
        takes_odd_one = leanings[order[self.trials // 2]] <= [0, 0, 0]
        firsts = set(order[: (self.trials + takes_odd_one) // 2])
        for number, own in enumerate(keys):
            leaning.update(dict.fromkeys(own, 1 if number in firsts else -1))
        return [number in firsts for number in range(self.trials)]

    def _trial(
        self,
        kind: Literal["trial", "practice"],
        pair: MinimalPair,
        is_crossed: bool,
        control_first: bool,
    ) -> Trial:
        shown = crossed(pair) if is_crossed else pair
        return Trial(
            kind=kind,
            question=self._settings.texts.question,
            sentences=list(shown.sentences[:: 1 if control_first else -1]),
            control_side="a" if control_first else "b",
            phonestheme=pair.phonestheme or "",
            treatment_phonestheme=pair.treatment_phonestheme or "",
            pair_id=pair.id,
            context="crossed" if is_crossed else "own",
        )

    def _check(self, side: Literal["a", "b"]) -> Trial:
        # Also in both options, since after a few trials nobody rereads the question.
        request = self._settings.texts.check.replace("{side}", side.upper())
        return Trial(
            kind="check", question=request, sentences=[(request, "", "")] * 2, control_side=side
        )


def crossed(pair: MinimalPair) -> MinimalPair:
    """The same two words in the treatment's context, where the treatment is the one that fits."""
    assert pair.crossed_context
    swapped = MinimalPair.within(pair.crossed_context, pair.treatment, pair.control)
    return replace(swapped, phonestheme=pair.phonestheme)


def _decks(settings: Settings) -> list[list[MinimalPair]]:
    pairs = list({pair.id: pair for pair in load_pairs(settings.items)}.values())
    groups = decks(pairs)
    if unknown := [name for name in settings.phonesthemes if name not in groups]:
        known = ", ".join(sorted(filter(None, groups)))
        raise PhompError(f"The study's pairs have no {unknown[0]}. They have: {known}.")
    return [
        [pairs[index] for index in groups[name][: settings.pairs_per_phonestheme]]
        for name in sorted(set(settings.phonesthemes or groups), key=str)
    ]
