"""English text as phonemes, by eSpeak NG, which also pronounces words that do not exist."""

import threading
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Any

import regex

from phomp.core.errors import PhompError

SEPARATOR = "\x1f"
"""Follows each phoneme, gap and mark. It counts as white space, so no pair can hold it."""

# eSpeak drops the end of a very long word, and calls every Chinese character "Chinese letter".
_WORD_OR_MARK = regex.compile(
    r"((?:\p{Latin}|(?<=\p{Latin})['’](?=\p{Latin})){1,60}|[0-9]{1,12})|(.)", regex.DOTALL
)
_STRESS_OR_LANGUAGE = regex.compile(r"[ˈˌ]|\([\w-]+\)")
_PHONEME_OR_GAP = regex.compile(r"[^_ ]+| ")
_speaking = threading.Lock()  # eSpeak keeps its state in globals


def is_installed() -> bool:
    return all(map(find_spec, ("phonemizer", "espeakng_loader")))


def require_phonemizer() -> None:
    if not is_installed():
        raise PhompError(
            "A phoneme model needs phonemizer and eSpeak NG, which are under the GPL. "
            'In phomp\'s folder, run: pip install ".[phonemes]"'
        )


@lru_cache(maxsize=2**14)  # pairs share contexts
def pronounce(text: str) -> str:
    """American phonemes without stress. Gaps, marks and other scripts stay as they are.

    Each word is pronounced alone, so that its neighbours never change it.
    """
    return "".join(
        _pronounce_word(word) if word else mark + SEPARATOR
        for word, mark in _WORD_OR_MARK.findall(text)
    )


@lru_cache(maxsize=2**18)
def _pronounce_word(word: str) -> str:
    with _speaking:
        # eSpeak spells out some words in capitals, such as US and IT.
        spoken = _espeak().text_to_phonemes(word.lower().replace("’", "'"))
    phonemes = _PHONEME_OR_GAP.findall(_STRESS_OR_LANGUAGE.sub("", spoken).strip())
    return "".join(symbol + SEPARATOR for symbol in phonemes or word)


@cache
def _espeak() -> Any:
    require_phonemizer()
    import espeakng_loader
    from phonemizer.backend.espeak.wrapper import EspeakWrapper

    EspeakWrapper.set_library(espeakng_loader.get_library_path())
    EspeakWrapper.set_data_path(espeakng_loader.get_data_path())
    espeak = EspeakWrapper()
    espeak.set_voice("en-us")
    return espeak
