"""Sentence, word and gloss scores of minimal pairs."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from phomp.core import hub
from phomp.core.errors import PhompError, excerpt
from phomp.core.paths import StrPath
from phomp.core.progress import Progress, silent
from phomp.symbolism.causal import CAUSAL_MODELS
from phomp.symbolism.pairs import MinimalPair, Sentence
from phomp.symbolism.prefix_tree import Tokens
from phomp.symbolism.scores import (
    DEFAULT_MODELS,
    SCORE_COLUMNS,
    Explanation,
    Part,
    Token,
    model_label,
)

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
        self.checkpoint = self._model.checkpoint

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
            text, tokens = sentences[side].text, []
            for index, (start, end) in enumerate(pairwise([0, *encoded.ends])):
                part: Part = "word" if index < encoded.right_start else "right"
                part = "left" if index < encoded.word_start else part
                tokens.append(Token(text[start:end], part, -log_probs[index]))
            sides[side] = tuple(tokens)
        return Explanation(self.name, sides[0], sides[1])

    def _read(self, sentences: Sequence[Sentence]) -> Iterator[tuple[int, _Encoded, list[float]]]:
        # Sorted, sentences that start alike fall into one chunk and share their prefix.
        order = sorted(range(len(sentences)), key=sentences.__getitem__)
        for start in range(0, len(order), _SENTENCES_AT_ONCE):
            indices = order[start : start + _SENTENCES_AT_ONCE]
            waiting = defaultdict(list)
            for index, each in zip(
                indices, self._encode([sentences[i] for i in indices]), strict=True
            ):
                waiting[each.tokens].append((index, each))
            for batch in self._model.log_probs(list(waiting)):
                for tokens, log_probs in batch.items():
                    for index, each in waiting[tokens]:
                        yield index, each, log_probs.tolist()

    def _encode(self, sentences: Sequence[Sentence]) -> list[_Encoded]:
        model = self._model
        texts = [sentence.text for sentence in sentences]
        encodings = model.tokenizer.encode_batch(texts, add_special_tokens=False)
        encoded = []
        for sentence, encoding in zip(sentences, encodings, strict=True):
            tokens, offsets = (model.start_token, *encoding.ids), encoding.offsets
            if model.max_tokens and 0 < model.max_tokens < len(tokens):
                raise PhompError(
                    f"{excerpt(sentence.text)} has {len(offsets):,} tokens, and {self.name} "
                    f"reads {model.max_tokens - 1:,} at most. Shorten it."
                )
            if not offsets:
                raise PhompError(f"{self.name} has no tokens for {excerpt(sentence.text)}.")
            # A token that spans a boundary counts with the word.
            left_end = len(sentence.left)
            word_end = left_end + len(sentence.word)
            word_start = sum(end <= left_end for _, end in offsets) if left_end else 0
            right_start = sum(start < word_end for start, _ in offsets)
            encoded.append(_Encoded(tokens, [end for _, end in offsets], word_start, right_start))
        return encoded
