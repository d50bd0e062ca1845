"""Minimal pairs and the contexts that hold their words."""

import hashlib
import unicodedata
from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import NamedTuple, Self

import regex

from phomp.core.errors import PhompError, excerpt

EXAMPLE = "The bright {glenthor/sprenthor} shines at night."
MAX_CHARACTERS = 20_000

_NOTATION = regex.compile(r"([^{}]*)\{([^{}/]*)/([^{}/]*)\}([^{}]*)")
_OPENS = regex.compile(r"""(?:[\p{Ps}\p{Pi}¿¡]|(?<!\S)["'])$""")
_CLOSES = regex.compile(r"""[\p{Pe}\p{Pf}.,;:!?…]|["'](?!\w)|'s\b""")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}。、]")
_LEADING_MARKS = regex.compile(r"\p{P}*")
_TRAILING_MARKS = regex.compile(r"(?r)\p{P}*")
_HOW_TO_TYPE = f"Type it like this: {EXAMPLE} Or type two sentences, one a line."


class Sentence(NamedTuple):
    """One side of a pair, cut in three. The space before a part belongs to that part."""

    left: str
    word: str
    right: str

    @property
    def text(self) -> str:
        return "".join(self)


@dataclass(frozen=True)
class Context:
    """The text around a word, exactly as it is spaced, written with {} in the word's place."""

    before: str
    after: str

    @classmethod
    def parse(cls, text: str) -> Self:
        before, slot, after = tidy(text).partition("{}")
        if not slot or regex.search("[{}]", before + after):
            raise PhompError(
                f"A context needs one {{}} where the word goes, unlike {excerpt(text)}."
            )
        return cls(before, after)

    @classmethod
    def around(cls, left: str, right: str) -> Self:
        """Space two parts as writing does: not inside brackets, before a comma or in Chinese."""
        return cls(
            left if not left or _OPENS.search(left) or _UNSPACED.match(left[-1]) else left + " ",
            right if not right or _CLOSES.match(right) or _UNSPACED.match(right) else " " + right,
        )

    def fill(self, word: str) -> Sentence:
        left = self.before.rstrip(" ")
        return Sentence(left, self.before[len(left) :] + word, self.after)

    def __str__(self) -> str:
        return f"{self.before}{{}}{self.after}"


@dataclass(frozen=True)
class MinimalPair:
    """Two sentences that differ in one word or phrase. The control is the one that should fit.

    >>> pair = MinimalPair.parse("The bright {glenthor/sprenthor} shines at night.")
    >>> pair.left, pair.control, pair.treatment, pair.right
    ('The bright', 'glenthor', 'sprenthor', 'shines at night.')
    """

    left: str
    control: str
    treatment: str
    right: str
    phonestheme: str | None = None
    treatment_phonestheme: str | None = None
    wrong_context: Context | None = None
    """A context of a third phonestheme, from a meaning family that neither word has."""
    crossed_context: Context | None = None
    """A context of the treatment's phonestheme."""
    unusual_spacing: Context | None = None
    """The context as typed, where that is not how `left` and `right` would be spaced."""

    def __post_init__(self) -> None:
        if not self.control.strip() or not self.treatment.strip():
            raise PhompError(f"Both sides of the pair need a word. {_HOW_TO_TYPE}")
        if self.control == self.treatment:
            raise PhompError("The two sides of the pair are the same. Change one of them.")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read the paper's notation, or two sentences on two lines with the control first."""
        if len(text) > MAX_CHARACTERS:
            raise PhompError(f"A pair can have {MAX_CHARACTERS:,} characters at most. Shorten it.")
        lines = [line for line in text.splitlines() if line.strip()]
        if not regex.search("[{}]", text):
            if len(lines) == 2:
                return cls.from_sentences(*lines)
            raise PhompError(f"That is not a pair yet. {_HOW_TO_TYPE}")
        match = _NOTATION.fullmatch(tidy(text))
        if not match:
            raise PhompError(f"A pair has one set of braces with one slash in it. {_HOW_TO_TYPE}")
        before, control, treatment, after = match.groups()
        return cls.within(Context(before, after), control.strip(), treatment.strip())

    @classmethod
    def from_sentences(cls, control: str, treatment: str) -> Self:
        """The pair whose words are the shortest phrases that hold all that differs.

        >>> str(MinimalPair.from_sentences("It was a glim, I said.", "It was a snim, I said."))
        'It was a {glim/snim}, I said.'
        """
        texts = tidy(control), tidy(treatment)
        gap = "" if all(" " not in text and _UNSPACED.search(text) for text in texts) else " "
        first, second = (text.split(" ") if gap else regex.findall(r"\X", text) for text in texts)
        if not all(texts):
            raise PhompError(f"Both sides of the pair need a word. {_HOW_TO_TYPE}")
        if first == second:
            raise PhompError("The two sentences are the same. Change a word in one of them.")
        most = min(len(first), len(second)) - 1  # each side keeps a word
        start = min(len(commonprefix([first, second])), most)
        end = min(len(commonprefix([first[::-1], second[::-1]])), most - start)
        sides = [gap.join(words[start : len(words) - end]) for words in (first, second)]

        # Marks that both share go to the context, where each side's end word keeps a character.
        opening = _LEADING_MARKS.match(commonprefix([side.split()[0][:-1] for side in sides]))[0]
        sides = [side.removeprefix(opening) for side in sides]
        ending = commonprefix([side.split()[-1][:0:-1] for side in sides])[::-1]
        closing = _TRAILING_MARKS.match(ending)[0]
        before = gap.join([*first[:start], opening])
        after = gap.join([closing, *first[len(first) - end :]])
        return cls.within(Context(before, after), *(side.removesuffix(closing) for side in sides))

    @classmethod
    def within(cls, context: Context, control: str, treatment: str) -> Self:
        pair = cls(context.before.strip(), control, treatment, context.after.strip())
        return pair if pair.context == context else replace(pair, unusual_spacing=context)

    @property
    def context(self) -> Context:
        return self.unusual_spacing or Context.around(self.left, self.right)

    @property
    def sentences(self) -> tuple[Sentence, Sentence]:
        """The control's sentence and the treatment's."""
        context = self.context
        return context.fill(self.control), context.fill(self.treatment)

    @property
    def id(self) -> str:
        """A hash of the text: the same pair has the same id in any file."""
        return hashlib.sha256(str(self).encode()).hexdigest()[:16]

    def __str__(self) -> str:
        context = self.context
        return f"{context.before}{{{self.control}/{self.treatment}}}{context.after}"


def tidy(text: str) -> str:
    """Word processors curl apostrophes unasked, and a model reads ’ as another token than '."""
    straight = unicodedata.normalize("NFC", text).replace("’", "'").replace("‘", "'")
    return " ".join(straight.split())
