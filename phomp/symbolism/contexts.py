"""The sentences that give a pseudo-word its meaning."""

import re
from collections.abc import Sequence

from phomp.core.errors import PhompError
from phomp.core.paths import ASSETS, StrPath
from phomp.core.table_rows import Row
from phomp.core.tables import read_table, write_table
from phomp.symbolism.inventory import Inventory, Phonestheme
from phomp.symbolism.pairs import Context

SHIPPED_CONTEXTS = sorted((ASSETS / "contexts").glob("*.tsv"))

Contexts = dict[str, list[Context]]


def load_contexts(paths: Sequence[StrPath], inventory: Inventory) -> Contexts:
    """Each phonestheme's distinct contexts. Those of others than the inventory's are unused."""
    found: dict[str, dict[Context, None]] = {name: {} for name in inventory}

    def add(row: Row) -> None:
        if phonestheme := inventory.get(row["phonestheme"]):
            found[phonestheme.id][checked_context(row["context"], phonestheme)] = None
        elif row["phonestheme"].lower().strip("-") in {n.lower().strip("-") for n in inventory}:
            raise PhompError(f"Write {row['phonestheme']} exactly as the inventory writes its id.")

    for path in paths:
        read_table(path, [("phonestheme", "context")], add)
    return {name: list(contexts) for name, contexts in found.items()}


def save_contexts(contexts: Contexts, path: StrPath) -> None:
    rows = [(name, str(context)) for name, own in contexts.items() for context in own]
    write_table(path, ("phonestheme", "context"), rows)


def checked_context(text: str, phonestheme: Phonestheme) -> Context:
    """Parse a context, and refuse one that would give the answer away or leave nothing to score."""
    context = Context.parse(text)
    if context != Context.around(context.before.strip(), context.after.strip()):
        raise PhompError("Put spaces around {}: the word takes no prefix or suffix.")
    if not re.search(r"\w", context.after):
        raise PhompError("Put the meaning after {}, since only that part is scored.")
    if re.search(r"\ban $", context.before, re.IGNORECASE):
        raise PhompError("Write “a {}”, not “an {}”: the words start with a consonant.")
    if phonestheme.is_in_text(text):
        raise PhompError(f"A word in this context carries {phonestheme.id} itself. Replace it.")
    return context
