"""A language model's words, as an acoustic model spells them."""

from functools import cached_property
from weakref import WeakKeyDictionary

from phomp.core.errors import PhompError
from phomp.core.ngram import NgramModel
from phomp.core.ngram.levels import MARKERS
from phomp.speech.normalize import Alphabet

_LONGEST_WORD = 1000


class Lexicon:
    """A ready-made model may be in another case than the labels, which would hide all its words."""

    def __init__(self, lm: NgramModel, labels: tuple[str, ...]) -> None:
        alphabet = Alphabet(labels)
        words = lm.tokens[len(MARKERS) :]
        spellings = words if all(map(alphabet.can_write, words)) else map(alphabet.normalize, words)
        self.words: dict[str, str] = {}
        """From the acoustic model's spelling to the language model's likeliest word for it."""
        for word, spelling in zip(words, spellings, strict=True):
            if (
                0 < len(spelling) <= _LONGEST_WORD
                and " " not in spelling
                and alphabet.can_write(spelling)
            ):
                rival = self.words.setdefault(spelling, word)
                if rival != word and lm.unigram_log10_prob(word) > lm.unigram_log10_prob(rival):
                    self.words[spelling] = word
        if not self.words:
            raise PhompError(
                "The acoustic model cannot write any word of the language model. "
                "Choose two that use the same alphabet."
            )

    @staticmethod
    def of(lm: NgramModel, labels: tuple[str, ...]) -> "Lexicon":
        """Built once, so that a decoder with new weights is ready at once."""
        known = _LEXICONS.setdefault(lm, {})
        if labels not in known:
            known[labels] = Lexicon(lm, labels)
        return known[labels]

    @cached_property
    def in_order(self) -> list[str]:
        return sorted(self.words)


_LEXICONS: WeakKeyDictionary[NgramModel, dict[tuple[str, ...], Lexicon]] = WeakKeyDictionary()
