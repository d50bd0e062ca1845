"""Why a decoder wrote other words than greedy did."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from phomp.core.ngram import NgramModel
from phomp.core.ngram.levels import END, MARKERS, START, UNKNOWN
from phomp.speech.decode import Decoder
from phomp.speech.error_rates import align
from phomp.speech.lexicon import Lexicon
from phomp.speech.search.tables import OpenVocabulary

_WORDS_AROUND = 12  # as far as any model looks


class Reason(NamedTuple):
    before: str
    after: str
    gain: float
    """What the change adds to α · log P_lm + β · words, in nats. Above 0, the model wanted it."""
    ngram: tuple[str, ...]
    """The known n-gram that gains most; none where only spelling or length decides."""
    unknown: tuple[str, ...]
    """The words, old or new, that the model has not seen."""


def reasons(decoder: Decoder, greedy: str, text: str) -> Iterator[Reason]:
    """For each run of changed words: the decoder's text against the same with that run undone."""
    words, place = text.split(), 0
    for is_same, run in groupby(align(greedy, text), lambda word: word.kind == "equal"):
        _, olds, news = zip(*run, strict=True)
        old, new = list(filter(None, olds)), list(filter(None, news))
        if not is_same:
            left = words[max(place - _WORDS_AROUND, 0) : place]
            right = words[place + len(new) : place + len(new) + _WORDS_AROUND]
            yield _reason(decoder, left, old, new, right)
        place += len(new)


def _reason(
    decoder: Decoder, left: list[str], old: list[str], new: list[str], right: list[str]
) -> Reason:
    change = (" ".join(old), " ".join(new))
    if decoder.lm is None:
        return Reason(*change, 0.0, (), ())
    was, now = (decoder.lm_scores([*left, *middle, *right])[len(left) :] for middle in (old, new))
    gain = decoder.options.alpha * (now.sum() - was.sum())
    gain += decoder.options.beta * (len(new) - len(old))
    lm: NgramModel = decoder.lm.words if isinstance(decoder.lm, OpenVocabulary) else decoder.lm
    if lm.unit != "word":
        return Reason(*change, gain, (), ())

    known = Lexicon.of(lm, decoder.labels).words
    words = [*left, *new, *right]
    tokens = [known.get(word, MARKERS[UNKNOWN]) for word in words]
    lengths = [length for _, length in lm.matches(" ".join(tokens))]
    # A word may win on its own, or by making the words after it likelier.
    later = now[len(new) :] - was[len(old) :]
    if later.max() > max(now[: len(new)].sum() - was[: len(old)].sum(), 0):
        places = [len(left) + len(new) + int(later.argmax())]
    else:
        places = [len(left) + offset for offset, word in enumerate(new) if word in known]
    marked = [MARKERS[START], *words, MARKERS[END]]
    ngrams = [tuple(marked[place + 2 - lengths[place] : place + 2]) for place in places]
    ngrams = [each for each in ngrams if all(w in known or w in MARKERS for w in each)]
    unknown = tuple(word for word in dict.fromkeys([*old, *new]) if word not in known)
    return Reason(*change, gain, max(ngrams, key=len, default=()), unknown)
