"""The phonesthemes: their spellings, meanings and meaning families."""

import re
from dataclasses import dataclass
from functools import cache, cached_property

from phomp.core.errors import PhompError
from phomp.core.paths import ASSETS, StrPath
from phomp.core.table_rows import Row
from phomp.core.tables import read_table

_SUFFIXES = "s|es|d|ed|ing|er|ers|est|y|ly|en|ens|ened|ness|ier|iest|ily"
# Too frequent and too empty to evoke a meaning.
_FUNCTION_WORDS = frozenset({"am", "among", "along", "during", "just", "must"})


@dataclass(frozen=True)
class Phonestheme:
    id: str
    initial: bool
    spellings: tuple[str, ...]
    meaning: str
    examples: tuple[str, ...]
    families: frozenset[str]
    """Phonesthemes that share a family tend to fit each other's contexts."""

    def attach(self, spelling: str, base: str) -> str:
        return spelling + base if self.initial else base + spelling

    def is_in_word(self, word: str) -> bool:
        """Whether a lower-case word carries it, bare or under a suffix as in “tapped”."""
        return self._pattern.search(word) is not None

    def is_in_text(self, text: str) -> bool:
        """Whether a content word of the text carries it."""
        words = set(re.findall(r"[^\W\d_]+", text.lower())) - _FUNCTION_WORDS
        return any(map(self.is_in_word, words))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        if self.initial:
            return re.compile(f"^(?:{'|'.join(self.spellings)})")
        stems = [f"{s.removesuffix('e')}{s[-1]}?" for s in self.spellings]
        return re.compile(
            f"(?:(?:{'|'.join(self.spellings)})|(?:{'|'.join(stems)})(?:{_SUFFIXES}))$"
        )


Inventory = dict[str, Phonestheme]


@cache
def shipped_inventory() -> Inventory:
    return load_inventory(ASSETS / "inventory.tsv")


def telling_phonestheme(word: str, other: str) -> Phonestheme | None:
    """The shipped phonestheme that sets a word apart from another; of several, the longest.

    >>> telling_phonestheme("Sprenthor", "spenthor").id
    'spr-'
    """
    found = {
        spelling: each
        for each in shipped_inventory().values()
        for spelling in each.spellings
        if each.is_in_word(word.lower()) and not each.is_in_word(other.lower())
        if spelling in word.lower()
    }
    return found[max(found, key=len)] if found else None


def load_inventory(path: StrPath) -> Inventory:
    """Read a table of id, position and spellings, with meaning, examples and families if known."""
    inventory: Inventory = {}

    def add(row: Row) -> None:
        name, spellings = row["id"], _items(row["spellings"])
        if not name or name in inventory:
            raise PhompError("Each phonestheme needs an id of its own.")
        if not spellings or not all(re.fullmatch("[a-z]+", spelling) for spelling in spellings):
            raise PhompError("Spellings are letters a to z, with commas between variants: sc,sk")
        inventory[name] = Phonestheme(
            id=name,
            initial=is_initial(row["position"]),
            spellings=spellings,
            meaning=row.get("meaning", ""),
            examples=_items(row.get("examples", "")),
            families=frozenset(_items(row.get("families", "")) or [name]),
        )

    read_table(path, [("id", "position", "spellings")], add)
    return inventory


def is_initial(position: str) -> bool:
    if position.lower() not in ("initial", "final"):
        raise PhompError("The position must be initial or final.")
    return position.lower() == "initial"


def _items(cell: str) -> tuple[str, ...]:
    items = (item.strip(" -") for item in re.split("[,;/]", cell.lower()))
    return tuple(dict.fromkeys(item for item in items if item))
