"""Bring text to an acoustic model's case and alphabet."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import regex

_APOSTROPHES = "'’ʼ‘`´ʻ"
_SENTENCE_END = regex.compile(
    r"(?<=\w{4}[.…]|[!?])[\"'”’»)]*\s+(?=\p{Lu}|[\"'“‘«]\p{Lu})|[。！？।]"
)
# An apostrophe is a letter in many languages. Only after punctuation does it surely end a quote.
_QUOTATION = regex.compile(r"(?<!\S)['‘](\w.{0,300}?[.,!?;:])['’](?!\w)")
_EXAMPLES_SHOWN = 8


@dataclass(frozen=True)
class CleanText:
    """Sentences for a language model, and the words that the acoustic model could never write."""

    lines: tuple[str, ...]
    dropped: Counter[str]
    unwritable: str
    """The characters for which words were dropped, commonest first."""

    @property
    def note(self) -> str:
        kept = sum(line.count(" ") + 1 for line in self.lines)
        note = f"{kept:,} words of text, in the model's case and without punctuation that it lacks."
        if not self.dropped:
            return note
        examples = ", ".join(word[:30] for word, _ in self.dropped.most_common(_EXAMPLES_SHOWN))
        return (
            f"{note} Dropped {self.dropped.total():,} with characters that it cannot write "
            f"({' '.join(self.unwritable[:20])}), such as: {examples}."
        )


class Alphabet:
    """What a model can write. Its labels are "" for the blank and " " between words.

    >>> Alphabet(["", " ", "'", *"ABDEFINOT"]).normalize("“Don’t—bite 2 café!”")
    "DON'T BITE 2 CAFÉ"
    """

    def __init__(self, labels: Sequence[str]) -> None:
        self.characters = frozenset("".join(labels)) | {" "}
        upper = sum(char.isupper() for char in self.characters)
        lower = sum(char.islower() for char in self.characters)
        # A stray letter of the other case does not make a model cased.
        self._case = str.upper if upper > 3 * lower else str.lower if lower > 3 * upper else str
        self._is_turkic = bool({"ı", "İ"} & self.characters)
        self._apostrophe = next((mark for mark in _APOSTROPHES if mark in self.characters), "")
        self._is_decomposed = any(map(unicodedata.combining, self.characters))
        self._spell = cache(self._spell_character)

    def normalize(self, text: str) -> str:
        """In the model's case, without punctuation that it lacks. Letters and digits all stay."""
        text = _QUOTATION.sub(r"\1", unicodedata.normalize("NFC", text))
        if self._is_turkic and self._case is str.lower:
            text = text.replace("I", "ı")
        elif self._is_turkic and self._case is str.upper:
            text = text.replace("i", "İ")
        if self._case is str.lower:
            text = text.replace("İ", "i")  # which lower() would give a second dot
        spelled = "".join(map(self._spell, self._case(text)))
        return " ".join(word for word in spelled.split() if word != self._apostrophe)

    def can_write(self, text: str) -> bool:
        return self.characters.issuperset(text)

    def clean(self, lines: Iterable[str]) -> CleanText:
        """Normalised sentences, without the words that the model cannot write."""
        kept, dropped = [], Counter[str]()
        for line in lines:
            for sentence in map(self.normalize, _SENTENCE_END.split(line)):
                if not self.can_write(sentence):
                    words = sentence.split()
                    dropped.update(word for word in words if not self.can_write(word))
                    sentence = " ".join(filter(self.can_write, words))
                if sentence:
                    kept.append(sentence)
        faults = Counter(c for word in dropped.elements() for c in word if c not in self.characters)
        return CleanText(tuple(kept), dropped, "".join(char for char, _ in faults.most_common()))

    def _spell_character(self, char: str) -> str:
        if char in self.characters:
            return char
        if char in _APOSTROPHES:
            return self._apostrophe
        category = unicodedata.category(char)
        if category == "Cf":  # soft hyphens and joiners sit inside a word
            return ""
        if category[0] not in "LMN":
            return " "
        for form in ("NFKC", "NFD") if self._is_decomposed else ("NFKC",):
            if self.can_write(other := unicodedata.normalize(form, char)):
                return other
        return char
