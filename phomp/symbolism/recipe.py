"""Make a pair set from a user's files and an instruction model's drafts."""

from dataclasses import dataclass
from pathlib import Path

from phomp.core.errors import PhompError
from phomp.core.paths import refuse_to_overwrite
from phomp.core.progress import Progress, silent
from phomp.symbolism.contexts import SHIPPED_CONTEXTS, load_contexts, save_contexts
from phomp.symbolism.generate import generate_pairs
from phomp.symbolism.inventory import load_inventory, shipped_inventory
from phomp.symbolism.pair_files import save_pairs
from phomp.symbolism.words import load_bases, save_bases


@dataclass(frozen=True)
class Recipe:
    """What is not given is as shipped. Drafts are added to the given contexts and bases."""

    out: Path
    seed: int
    per_phonestheme: int
    inventory: Path | None = None
    contexts: Path | None = None
    bases: Path | None = None
    draft_contexts: int = 0
    draft_bases: int = 0
    model: str | None = None

    @property
    def drafts(self) -> dict[str, Path]:
        """Where each kind of draft is saved, before the pairs are made from it."""
        counts = {"contexts": self.draft_contexts, "bases": self.draft_bases}
        stem = self.out.name.partition(".")[0]
        return {kind: self.out.parent / f"{stem}.{kind}.tsv" for kind in counts if counts[kind]}

    def make(self, progress: Progress = silent) -> int:
        """Write the set, and give its size."""
        if bool(self.model) != bool(self.drafts):
            raise PhompError("Give --model together with --draft-contexts or --draft-bases.")
        inputs = [self.inventory, self.contexts, self.bases]
        refuse_to_overwrite([self.out, *self.drafts.values()], inputs)
        inventory = load_inventory(self.inventory) if self.inventory else shipped_inventory()
        usual = [] if self.draft_contexts else SHIPPED_CONTEXTS
        contexts = load_contexts([self.contexts] if self.contexts else usual, inventory)
        bases = load_bases(self.bases) if self.bases else {}
        if self.model:
            from phomp.symbolism.drafting import Drafter  # torch

            drafter, wanted = Drafter(self.model, self.seed, progress), list(inventory.values())
            if self.draft_contexts:
                contexts = _joined(contexts, drafter.contexts(wanted, self.draft_contexts))
                save_contexts(contexts, self.drafts["contexts"])
            if self.draft_bases:
                bases = _joined(bases, drafter.bases(wanted, self.draft_bases))
                save_bases(bases, self.drafts["bases"])
        pairs = generate_pairs(
            self.seed,
            self.per_phonestheme,
            inventory=inventory,
            contexts=contexts,
            bases=bases,
            progress=progress,
        )
        save_pairs(pairs, self.out)
        return len(pairs)


def _joined(given: dict, drafted: dict) -> dict:
    return {key: list(dict.fromkeys([*given.get(key, []), *new])) for key, new in drafted.items()}
