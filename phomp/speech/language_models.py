"""The n-gram models of one text, for one acoustic model's alphabet."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import wordfreq

from phomp.core.errors import PhompError
from phomp.core.ngram import NgramModel
from phomp.core.paths import ASSETS, StrPath
from phomp.core.tables import read_lines
from phomp.speech.languages import primary_code
from phomp.speech.normalize import Alphabet
from phomp.speech.options import NGRAM_ORDERS

Text = StrPath | Iterable[str]

ENGLISH_TEXT = ASSETS / "english.txt"
COMMON_WORDS = 60_000
_TEXTS_KEPT = 3


@dataclass(frozen=True)
class LanguageModels:
    by_decoder: dict[str, NgramModel]
    note: str
    """For the user: what the models were built from, and what was dropped."""


def text_lines(text: Text) -> tuple[str, ...]:
    """The lines of a file, of a string of several lines, or of a list."""
    if isinstance(text, str) and "\n" in text:
        return tuple(text.splitlines())
    return tuple(read_lines(text) if isinstance(text, str | os.PathLike) else text)


def default_english(labels: tuple[str, ...]) -> LanguageModels:
    note = f"The built-in English text (model-written), with wordfreq's {COMMON_WORDS:,} words."
    return LanguageModels(from_lines(text_lines(ENGLISH_TEXT), labels, "en").by_decoder, note)


@lru_cache(maxsize=_TEXTS_KEPT)
def from_lines(
    lines: tuple[str, ...], labels: tuple[str, ...], word_list: str | None = None
) -> LanguageModels:
    """`word_list` names a language whose commonest words, from wordfreq, back the text."""
    alphabet = Alphabet(labels)
    text = alphabet.clean(lines)
    if not text.lines:
        raise PhompError(
            f"The model cannot write any word of this text (it lacks {text.unwritable[:10]}). "
            "Choose a model for the text's language."
            if text.dropped
            else "The text has no words. Give at least one sentence."
        )
    frequencies = _common_words(word_list, alphabet) if word_list else None
    models = {
        name: NgramModel.train(text.lines, order, frequencies=frequencies)
        for name, order in NGRAM_ORDERS.items()
    }
    return LanguageModels(models, text.note)


def _common_words(language: str, alphabet: Alphabet) -> dict[str, float]:
    # Asked for a language that it lacks, wordfreq answers with a neighbour, or with English.
    offered = wordfreq.available_languages()
    if primary_code(language) not in offered:
        codes = ", ".join(sorted(offered))
        raise PhompError(f"wordfreq has no list for {language[:20]}. It has: {codes}.")
    listed = wordfreq.get_frequency_dict(primary_code(language))
    frequencies: Counter[str] = Counter()
    for word in list(listed)[:COMMON_WORDS]:
        spelling = alphabet.normalize(re.sub("σ$", "ς", word))  # wordfreq folds letters
        if spelling and " " not in spelling and alphabet.can_write(spelling):
            frequencies[spelling] += listed[word]  # type: ignore[assignment]
    if not frequencies:
        raise PhompError(f"The model cannot write any word of wordfreq's list for {language}.")
    return dict(frequencies)
