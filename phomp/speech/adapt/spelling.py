"""An alphabet from transcripts."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import regex

from phomp.speech.normalize import CLICK, Alphabet

BOUNDARY = "|"  # what transformers writes between words, so it cannot be a label
_APOSTROPHES = "'’‘`´"
_LETTER_APOSTROPHES = "ʼʻ"  # ejectives and the ʻokina: letters of their own
# Where these stand for length, a click, a glottal stop or a tone, they cling to letters.
_MARK_AS_LETTER = regex.compile(r"[:!?|](?=\p{L})|[\^↓↑↗↘](?=\p{L})|(?<=[\p{L}\p{M}])[\^↓↑↗↘]")
_LETTER_LIKE_SHARE = 0.25


def labels_for(sentences: Sequence[str], *, as_written: bool) -> tuple[str, ...]:
    """Labels that can write every sentence once their `Alphabet` has normalised it.

    Lower case without punctuation, unless `as_written`.

    >>> "".join(labels_for(["Işık, İzmir'de!"], as_written=False))
    " 'deikmrzış"
    """
    text = unicodedata.normalize("NFC", " ".join(sentences))
    characters = _all_characters(text) if as_written else _lower_case_letters(text)
    characters |= _marks_as_letters(text)
    while True:
        labels = ("", " ", *sorted(characters - {" ", BOUNDARY}))
        # What an alphabet does to a text depends on its letters, so the first guess may lack some.
        spelled = set("".join(map(Alphabet(labels).normalize, sentences)))
        if spelled <= set(labels):
            return labels
        characters |= spelled


def _lower_case_letters(text: str) -> set[str]:
    # Of the marks that stand for one apostrophe, the commonest is written for all.
    apostrophe = max(_APOSTROPHES + _LETTER_APOSTROPHES, key=text.count)
    telling = {char for char in (apostrophe, *_LETTER_APOSTROPHES, "ı") if char in text}
    # Þ has no raised form, which an alphabet would fold into the plain letter.
    return set(Alphabet(["þ", *telling]).normalize(text))


def _marks_as_letters(text: str) -> set[str]:
    counts = Counter(_MARK_AS_LETTER.findall(text))
    marks = {mark for mark, n in counts.items() if n >= _LETTER_LIKE_SHARE * text.count(mark)}
    return {CLICK if mark == BOUNDARY else mark for mark in marks}


def _all_characters(text: str) -> set[str]:
    characters = set("".join(text.split()))
    if text not in (text.lower(), text.upper()):
        # With only a few capitals among its labels, a model would count as lower case.
        characters |= set("".join(map(str.swapcase, characters)))
    return characters
