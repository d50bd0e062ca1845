"""The languages of an acoustic model. Needs no torch."""

import re

import langcodes

from phomp.core.checkpoints import Checkpoint
from phomp.core.errors import PhompError, excerpt
from phomp.speech.options import DEFAULT_MODEL

_ENGLISH_CARD = re.compile(
    r"^language:\s*(?:- *|\[)?['\"]?eng?\b['\"]?\]?\n(?! *-[^-])", re.MULTILINE
)


def adapter_languages(checkpoint: Checkpoint) -> list[str]:
    """The codes of a model that, like MMS, has an adapter and an alphabet for each language."""
    vocabulary = checkpoint.settings("vocab.json")
    return sorted(code for code, entry in vocabulary.items() if isinstance(entry, dict))


def choose_adapter(checkpoint: Checkpoint, codes: list[str], language: str | None) -> str:
    """The adapter for a code, in two letters or three."""
    if language is None:
        if len(codes) == 1:
            return codes[0]
        raise PhompError(
            f"{checkpoint.name} has {len(codes):,} languages. Choose one, such as eng."
        )
    if language in codes:
        return language
    matches = [code for code in codes if primary_code(code) == primary_code(language)]
    if len(matches) == 1:
        return matches[0]
    advice = f"Choose one of {', '.join(matches)}." if matches else "Give its ISO 639-3 code."
    raise PhompError(f"{checkpoint.name} has no language {excerpt(language)}. {advice}")


def adapter_files(adapter: str | None) -> list[str]:
    """The names that an adapter's weights may have."""
    return [f"adapter.{adapter}.safetensors", f"adapter.{adapter}.bin"]


def is_english(checkpoint: Checkpoint, language: str | None) -> bool:
    """By the user's word or the model's card: an alphabet cannot tell English from Swahili."""
    if language:
        return primary_code(language) == "en"
    card = checkpoint.folder / "README.md"
    return checkpoint.name == DEFAULT_MODEL or (
        card.is_file() and bool(_ENGLISH_CARD.search(card.read_text("utf-8", "replace")))
    )


def language_label(code: str) -> str:
    """
    >>> language_label("lug")
    'Ganda (lug)'
    """
    try:
        return f"{langcodes.Language.get(primary_code(code)).display_name()} ({code})"
    except ValueError:
        return code


def primary_code(code: str) -> str:
    first = re.split("[-_]", code.strip().lower())[0]
    return langcodes.standardize_tag(first) if re.fullmatch("[a-z]{2,3}", first) else first
