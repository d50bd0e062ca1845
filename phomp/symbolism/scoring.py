"""Sentence, word and gloss scores of minimal pairs."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phomp.core import hub
from phomp.core.errors import PhompError, excerpt
from phomp.core.paths import StrPath
from phomp.core.progress import Progress, reported, silent
from phomp.core.threads import side_by_side
from phomp.symbolism.causal import CAUSAL_MODELS
from phomp.symbolism.pairs import MinimalPair, Sentence
from phomp.symbolism.phonemes import SEPARATOR, pronounce, require_phonemizer
from phomp.symbolism.prefix_tree import Tokens
from phomp.symbolism.scores import (
    DEFAULT_MODELS,
    SCORE_COLUMNS,
    Explanation,
    Part,
    Token,
    model_label,
)

_SMALL_PARAMETERS = 200_000_000
_SENTENCES_AT_ONCE = 4096
_REPORT_EVERY = 64


class _Encoded(NamedTuple):
    tokens: Tokens
    """The start token, then the sentence's."""
    ends: list[int]
    """Where in the text each of the sentence's tokens ends."""
    word_start: int
    right_start: int


class Scorer:
    """Scores pairs with a causal language model from the Hub or a folder, in float32."""

    def __init__(self, model: StrPath = DEFAULT_MODELS[0], *, progress: Progress = silent) -> None:
        self.name = os.fspath(model).strip()
        self._model = hub.load(CAUSAL_MODELS, self.name, progress)
        self.checkpoint, self.parameters = self._model.checkpoint, self._model.parameters
        if self._model.unit == "phoneme":
            require_phonemizer()

    def score(
        self, pairs: Iterable[MinimalPair] | MinimalPair, progress: Progress = silent
    ) -> pd.DataFrame:
        """A row a pair, in order: {sentence,word,gloss}_{control,treatment}, in nats."""
        pairs = [pairs] if isinstance(pairs, MinimalPair) else pairs
        scores = self.score_sentences([side for pair in pairs for side in pair.sentences], progress)
        by_pair = scores.reshape(-1, 2, 3).transpose(0, 2, 1).reshape(-1, 6)
        return pd.DataFrame(by_pair, columns=SCORE_COLUMNS)

    def score_sentences(
        self, sentences: Sequence[Sentence], progress: Progress = silent
    ) -> np.ndarray:
        """Shape (sentences, 3): the sentence, word and gloss score of each, in nats."""
        scores = np.empty((len(sentences), 3))
        message = f"Scoring with {model_label(self.name)}"
        for done, (index, row) in enumerate(self.stream(sentences)):
            scores[index] = row
            if done % _REPORT_EVERY == 0:
                progress(message, done / len(sentences))
        return scores

    def stream(self, sentences: Sequence[Sentence]) -> Iterator[tuple[int, list[float]]]:
        """Each sentence's index and its three scores, as soon as they are known."""
        for index, encoded, log_probs in self._read(sentences):
            word, right = encoded.word_start, encoded.right_start
            yield index, [sum(log_probs), sum(log_probs[word:right]), sum(log_probs[right:])]

    def explain(self, pair: MinimalPair) -> Explanation:
        """Each token of both sides, with its part of the sentence and its surprisal."""
        sentences = pair.sentences
        sides = {}
        for side, encoded, log_probs in self._read(sentences):
            text, tokens = self.as_read(sentences[side]).text, []
            for index, (start, end) in enumerate(pairwise([0, *encoded.ends])):
                part: Part = "word" if index < encoded.right_start else "right"
                part = "left" if index < encoded.word_start else part
                tokens.append(
                    Token(text[start:end].replace(SEPARATOR, ""), part, -log_probs[index])
                )
            sides[side] = tuple(tokens)
        return Explanation(self.name, sides[0], sides[1])

    def as_read(self, sentence: Sentence) -> Sentence:
        """A phoneme model gets each part pronounced alone, so that the parts keep their bounds."""
        return Sentence(*map(pronounce, sentence)) if self._model.unit == "phoneme" else sentence

    def token_ends(self, sentences: Sequence[Sentence]) -> Iterator[list[int]]:
        """For each sentence, where in its text, as read, each token ends."""
        for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
            for each in self._encode(sentences[start : start + _SENTENCES_AT_ONCE]):
                yield each.ends

    def _read(self, sentences: Sequence[Sentence]) -> Iterator[tuple[int, _Encoded, list[float]]]:
        # Sentences that read alike run once, so they tie exactly; batches differ in rounding.
        alike = defaultdict(list)
        for index, sentence in enumerate(sentences):
            alike[self.as_read(sentence)].append(index)
        # Sorted, sentences that start alike fall into one chunk and share their prefix.
        order = [alike[sentence] for sentence in sorted(alike)]
        for start in range(0, len(order), _SENTENCES_AT_ONCE):
            chunk = order[start : start + _SENTENCES_AT_ONCE]
            waiting: defaultdict[Tokens, list[tuple[int, _Encoded]]] = defaultdict(list)
            encoded = self._encode([sentences[indices[0]] for indices in chunk])
            for indices, each in zip(chunk, encoded, strict=True):
                waiting[each.tokens].extend((index, each) for index in indices)
            for batch in self._model.log_probs(list(waiting)):
                for tokens, log_probs in batch.items():
                    for index, each in waiting[tokens]:
                        yield index, each, log_probs.tolist()

    def _encode(self, sentences: Sequence[Sentence]) -> list[_Encoded]:
        model = self._model
        read = list(map(self.as_read, sentences))
        texts = [parts.text for parts in read]
        encodings = model.tokenizer.encode_batch(texts, add_special_tokens=False)
        encoded = []
        for sentence, parts, encoding in zip(sentences, read, encodings, strict=True):
            tokens, offsets = (model.start_token, *encoding.ids), encoding.offsets
            if model.max_tokens and 0 < model.max_tokens < len(tokens):
                raise PhompError(
                    f"{excerpt(sentence.text)} has {len(offsets):,} tokens, and {self.name} "
                    f"reads {model.max_tokens - 1:,} at most. Shorten it."
                )
            if not offsets:
                raise PhompError(f"{self.name} has no tokens for {excerpt(sentence.text)}.")
            # A token that spans a boundary counts with the word.
            left_end = len(parts.left)
            word_end = left_end + len(parts.word)
            word_start = sum(end <= left_end for _, end in offsets) if left_end else 0
            right_start = sum(start < word_end for start, _ in offsets)
            encoded.append(_Encoded(tokens, [end for _, end in offsets], word_start, right_start))
        return encoded


def explain_with_each(
    pair: MinimalPair, models: Sequence[str], progress: Progress = silent
) -> list[Explanation | PhompError]:
    """For each model its reading of the pair, or its fault, which spoils no other's."""

    def attempt[T](job: Callable[..., T], *arguments: Any, **options: Any) -> T | PhompError:
        try:
            return job(*arguments, **options)
        except PhompError as error:
            return error

    found: dict[str, Explanation | PhompError] = {}
    waiting: list[Scorer] = []
    for name in reported(models, progress, "Scoring"):
        scorer = attempt(Scorer, name, progress=progress)
        if isinstance(scorer, PhompError):
            found[name] = scorer
        elif scorer.parameters > _SMALL_PARAMETERS:  # at once, so that the cache may drop it
            found[name] = attempt(scorer.explain, pair)
        else:
            waiting.append(scorer)
    jobs = [partial(attempt, scorer.explain, pair) for scorer in waiting]
    read = side_by_side(jobs, [scorer.parameters for scorer in waiting])
    found |= {scorer.name: each for scorer, each in zip(waiting, read, strict=True)}
    return [found[name] for name in models]
