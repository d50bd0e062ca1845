"""Bring text to an acoustic model's case and alphabet."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase

import regex

from phomp.core.errors import counted
from phomp.core.ngram.levels import MARKERS, UNKNOWN

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Tibetan}\p{Line_Break=Complex_Context}]"
"""A character of a script that puts no spaces between words."""
CLICK = "\N{LATIN LETTER DENTAL CLICK}"
_UNKNOWN = MARKERS[UNKNOWN]
_APOSTROPHES = "'’ʼ‘`´ʻ"
_SENTENCE_END = regex.compile(
    r"""(?<=\p{Sentence_Terminal})(?<!\b(?:\p{Lu}|Mrs?|Ms|Dr|Prof|St)\.)["'”’»)]*\s+"""
    r"""(?=["'“‘«]?[\p{Lu}\p{Lo}])|[。！？]"""
)
# An apostrophe is a letter in many languages, so only some pairs of them are surely quotes.
_SURE_QUOTATION = regex.compile(r"(?<!\S)(?|‘(\w.{0,300}?)’|'(\w.{0,300}?[.,!?;:])')(?!\w)")
_ANY_QUOTATION = regex.compile(r"(?<!\S)['‘](\w.{0,300}?)['’](?!\w)")
_MARK_IN_WORD = regex.compile(r"(?<=\p{L})[\p{P}\p{S}](?=\p{L})")
_TONE_LETTER = regex.compile(r"[^\P{Sk}\x00-\xff]")
_EXAMPLES_SHOWN = 8


def spaced(label: str) -> str:
    """A label with a plain space for any mark of a word boundary."""
    return regex.sub(r"[▁\s\x1c-\x1f]", " ", label)


def split_sentences(line: str) -> list[str]:
    return _SENTENCE_END.split(line)


def is_unspaced(lines: Sequence[str]) -> bool:
    """Whether a text's words cannot be told by its spaces.

    >>> is_unspaced(["今日は晴れです。"]), is_unspaced(["tā shuō 好"])
    (True, False)
    """
    text = "".join(lines)
    return 2 * len(regex.findall(UNSPACED, text)) > len(regex.findall(r"\p{L}", text))


@dataclass(frozen=True)
class CleanText:
    """Sentences for a language model, and the words that the acoustic model could never write."""

    lines: tuple[str, ...]
    dropped: Counter[str]
    unwritable: str
    """The characters for which words were dropped, commonest first."""
    cuts: str
    """The marks inside words at which those were cut in two."""

    @property
    def note(self) -> str:
        kept = sum(line.count(" ") + 1 - line.count(_UNKNOWN) for line in self.lines)
        note = counted(kept, "word")
        note += " of text, in the model's case and without punctuation that it lacks."
        if self.cuts:
            note += f" Words were cut in two at these marks: ({' '.join(self.cuts[:20])})."
        if not self.dropped:
            return note
        examples = ", ".join(word[:30] for word, _ in self.dropped.most_common(_EXAMPLES_SHOWN))
        return (
            f"{note} Dropped {self.dropped.total():,} with characters that it cannot write "
            f"({' '.join(self.unwritable[:20])}), such as: {examples}."
        )


class _Spellings(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __init__(self, spell: Callable[[str], str]) -> None:
        self._spell = spell

    def __missing__(self, code_point: int) -> str:
        return self.setdefault(code_point, self._spell(chr(code_point)))


class Alphabet:
    """What a model can write. Its labels are "" for the blank and " " between words.

    >>> Alphabet(["", " ", "'", *"ABDEFINOT"]).normalize("“Don’t—bite 2 café!”")
    "DON'T BITE 2 CAFÉ"
    """

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = tuple(labels)
        self.characters = frozenset("".join(labels)) | {" "}
        upper = sum(char.isupper() for char in self.characters)
        lower = sum(char.islower() for char in self.characters)
        # A stray letter of the other case does not make a model cased.
        self._case = str.upper if upper > 3 * lower else str.lower if lower > 3 * upper else str
        self._is_turkic = bool({"ı", "İ"} & self.characters)
        self._apostrophe = next((mark for mark in _APOSTROPHES if mark in self.characters), "")
        has_english_letters = {c.lower() for c in self.characters if c.isalpha()} == set(
            ascii_lowercase
        )
        self._quotation = _ANY_QUOTATION if has_english_letters else _SURE_QUOTATION
        self._spellings = _Spellings(self._spell_character)

    def normalize(self, text: str) -> str:
        """In the model's case, without punctuation that it lacks. Letters and digits all stay."""
        text = self._quotation.sub(r"\1", unicodedata.normalize("NFC", text))
        if self._is_turkic and self._case is str.lower:
            text = text.replace("I", "ı")
        elif self._is_turkic and self._case is str.upper:
            text = text.replace("i", "İ")
        if self._case is str.lower:
            text = text.replace("İ", "i")  # which lower() would give a second dot
        spelled = self._case(text).translate(self._spellings)
        return " ".join(word for word in spelled.split() if word != self._apostrophe)

    def can_write(self, text: str) -> bool:
        return self.characters.issuperset(text)

    def clean(self, lines: Iterable[str]) -> CleanText:
        """Normalised sentences, with <unk> for each word that the model cannot write."""
        kept, dropped, marks = [], Counter[str](), set()
        for line in lines:
            marks.update(_MARK_IN_WORD.findall(line))
            for sentence in map(self.normalize, split_sentences(line)):
                if not self.can_write(sentence):
                    words = sentence.split()
                    dropped.update(word for word in words if not self.can_write(word))
                    known = [word if self.can_write(word) else _UNKNOWN for word in words]
                    sentence = " ".join(known) if set(known) != {_UNKNOWN} else ""
                if sentence:
                    kept.append(sentence)
        faults = Counter(c for word in dropped.elements() for c in word if c not in self.characters)
        unwritable = "".join(char for char, _ in faults.most_common())
        cuts = "".join(sorted(mark for mark in marks if self._spell_character(mark) == " "))
        return CleanText(tuple(kept), dropped, unwritable, cuts)

    def _spell_character(self, char: str) -> str:
        if char in self.characters:
            return char
        if char == "|" and CLICK in self.characters:
            return CLICK
        category = unicodedata.category(char)
        is_letter = category[0] in "LMN" or _TONE_LETTER.match(char)
        if char in _APOSTROPHES and (self._apostrophe or not is_letter):
            return self._apostrophe
        if category == "Cf" and char != "\N{ZERO WIDTH SPACE}":  # soft hyphens and joiners
            return ""
        if not is_letter:
            return " "
        forms = (unicodedata.normalize(form, char) for form in ("NFKC", "NFD"))
        return next(filter(self.can_write, forms), char)
