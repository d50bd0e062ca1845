"""The n-gram models of one text, for one acoustic model's alphabet."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

import joblib
import wordfreq

from phomp import __version__
from phomp.core.errors import PhompError
from phomp.core.ngram import NgramModel
from phomp.core.paths import ASSETS, StrPath, data_folder
from phomp.core.progress import Progress, reported, silent
from phomp.core.tables import read_sentences
from phomp.speech.languages import primary_code
from phomp.speech.normalize import Alphabet
from phomp.speech.options import NGRAM_ORDERS, OPEN_VOCAB
from phomp.speech.search.tables import LanguageModel, OpenVocabulary

Text = StrPath | Iterable[str]

ENGLISH_TEXT = ASSETS / "english.txt"
COMMON_WORDS = 60_000
_TEXTS_KEPT = 3
_WORTH_STORING_CHARACTERS = 500_000
_STORED_BYTES = "2G"
_RECIPE = 3  # raised when the same text would give other models


@dataclass(frozen=True)
class LanguageModels:
    by_decoder: dict[str, LanguageModel]
    note: str
    """For the user: what the models were built from, and what was dropped."""


def text_lines(text: Text) -> tuple[str, ...]:
    """The lines of a file, of a string of several lines, or of a list."""
    if isinstance(text, str) and "\n" in text:
        return tuple(text.splitlines())
    return tuple(read_sentences(text) if isinstance(text, str | os.PathLike) else text)


def default_english(labels: tuple[str, ...]) -> LanguageModels:
    note = f"The built-in English text (model-written), with wordfreq's {COMMON_WORDS:,} words."
    return LanguageModels(from_lines(text_lines(ENGLISH_TEXT), labels, "en").by_decoder, note)


def from_lines(
    lines: tuple[str, ...],
    labels: tuple[str, ...],
    word_list: str | None = None,
    store: bool = True,
    progress: Progress = silent,
) -> LanguageModels:
    """`word_list` names a language whose commonest words, from wordfreq, back the text.

    Models that are slow to build are kept on disk under their text's hash, if they may be `store`d.
    """
    return _kept(_Order(lines, labels, word_list, progress), store)


@dataclass(frozen=True)
class _Order:
    lines: tuple[str, ...]
    labels: tuple[str, ...]
    word_list: str | None
    progress: Progress = field(compare=False)


@lru_cache(maxsize=_TEXTS_KEPT)
def _kept(order: _Order, store: bool) -> LanguageModels:
    if store and (order.word_list or sum(map(len, order.lines)) > _WORTH_STORING_CHARACTERS):
        digest = hashlib.sha256("\0".join(order.lines).encode(errors="replace")).hexdigest()
        key = (digest, order.labels, order.word_list, __version__, _RECIPE)
        with suppress(OSError):  # a read-only disk costs only time
            shelf = joblib.Memory(data_folder() / "ngram-cache", verbose=0)
            models = shelf.cache(_build, ignore=["order"])(order, key)
            shelf.reduce_size(_STORED_BYTES)
            return models
    return _build(order)


def _build(order: _Order, key: object = None) -> LanguageModels:
    alphabet, progress = Alphabet(order.labels), order.progress
    text = alphabet.clean(reported(order.lines, progress, "Cleaning the text", every=2000))
    if not text.lines:
        raise PhompError(
            f"The model cannot write any word of this text (it lacks {text.unwritable[:10]}). "
            "Choose a model for the text's language."
            if text.dropped
            else "The text has no words. Give at least one sentence."
        )
    frequencies = _common_words(order.word_list, alphabet) if order.word_list else None
    models = {}
    for name, length in NGRAM_ORDERS.items():
        progress(f"Building the {name}", None)
        models[name] = NgramModel.train(text.lines, length, frequencies=frequencies)
    progress(f"Building {OPEN_VOCAB}", None)
    mixture = OpenVocabulary(models["5-gram"], text.lines, order.labels)
    return LanguageModels({**models, OPEN_VOCAB: mixture}, text.note)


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
