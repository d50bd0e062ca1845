"""Word and character error rates, and the alignment that they come from."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal, NamedTuple

import jiwer

from phomp.core.errors import PhompError
from phomp.speech.normalize import Alphabet


class AlignedWord(NamedTuple):
    kind: Literal["equal", "substitute", "insert", "delete"]
    reference: str
    hypothesis: str


@dataclass(frozen=True)
class Errors:
    """How a hypothesis differs from its reference. Rates are in percent."""

    words: tuple[AlignedWord, ...]
    character_errors: int
    reference_characters: int

    @property
    def word_errors(self) -> int:
        return sum(word.kind != "equal" for word in self.words)

    @property
    def reference_words(self) -> int:
        return sum(word.kind != "insert" for word in self.words)

    @property
    def wer(self) -> float:
        return 100 * self.word_errors / self.reference_words

    @property
    def cer(self) -> float:
        return 100 * self.character_errors / self.reference_characters


def align(reference: str, hypothesis: str) -> tuple[AlignedWord, ...]:
    output = jiwer.process_words(reference, hypothesis)
    said, heard = output.references[0], output.hypotheses[0]
    return tuple(
        AlignedWord(chunk.type, *words)  # type: ignore[arg-type]
        for chunk in output.alignments[0]
        for words in zip_longest(
            said[chunk.ref_start_idx : chunk.ref_end_idx],
            heard[chunk.hyp_start_idx : chunk.hyp_end_idx],
            fillvalue="",
        )
    )


def count_errors(reference: str, hypothesis: str, alphabet: Alphabet | None = None) -> Errors:
    """Compare two texts, in a model's case if its alphabet is given. No letter is removed.

    >>> errors = count_errors("the cat sat down", "the bat sat")
    >>> errors.wer, errors.cer
    (50.0, 37.5)
    """
    if alphabet:
        reference, hypothesis = alphabet.normalize(reference), alphabet.normalize(hypothesis)
    if not reference.strip():
        raise PhompError("The reference has no words. Type what was said, or leave it empty.")
    letters = jiwer.process_characters(reference, hypothesis)
    edits = letters.substitutions + letters.deletions + letters.insertions
    return Errors(align(reference, hypothesis), edits, len(letters.references[0]))


def error_rates(references: list[str], hypotheses: list[str]) -> tuple[float, float]:
    """WER and CER of a whole set, in percent."""
    return 100 * jiwer.wer(references, hypotheses), 100 * jiwer.cer(references, hypotheses)
