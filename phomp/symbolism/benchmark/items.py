"""Every measure's two scores for every pair, in a run that survives interruption."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from phomp.core import processes
from phomp.core.errors import PhompError
from phomp.core.progress import Progress, silent
from phomp.symbolism.pairs import Context, MinimalPair, Sentence
from phomp.symbolism.scores import SIDES, model_label

if TYPE_CHECKING:
    from phomp.symbolism.scoring import Scorer

_ALONE = Context(" ", "")
_SAVE_EVERY_S = 2.0
_SENTENCE, _WORD, _GLOSS = range(3)


def score_items(
    scorer: "Scorer",
    pairs: Sequence[MinimalPair],
    journal: Path | None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """A row a pair, with both sides' scores in nats; NaN where a measure does not apply."""
    numbers: dict[Sentence, int] = {}

    def number(contexts: list[Context | None]) -> np.ndarray:
        """Shape (pairs, 2): each side's sentence number in these contexts, or -1."""
        found = np.full((len(pairs), 2), -1)
        for row, pair, context in zip(found, pairs, contexts, strict=True):
            if context:
                sentences = map(context.fill, (pair.control, pair.treatment))
                row[:] = [numbers.setdefault(sentence, len(numbers)) for sentence in sentences]
        return found

    own = number([pair.context for pair in pairs])
    has_gloss = np.array([[any(map(str.isalnum, pair.right))] for pair in pairs])
    wanted = {
        "sentence": (own, _SENTENCE),
        "word": (own, _WORD),
        "gloss": (np.where(has_gloss, own, -1), _GLOSS),
        "word_alone": (number([_ALONE] * len(pairs)), _SENTENCE),
        "wrong_gloss": (number([pair.wrong_context for pair in pairs]), _GLOSS),
        "crossed_gloss": (number([pair.crossed_context for pair in pairs]), _GLOSS),
    }
    scores = _shared_scores(scorer, list(numbers), journal, progress)
    scores = np.vstack([scores, np.full(3, np.nan)])  # sentence number -1
    return pd.DataFrame(
        {
            f"{measure}_{side}": scores[rows[:, column], part]
            for measure, (rows, part) in wanted.items()
            for column, side in enumerate(SIDES)
        }
    )


def _shared_scores(
    scorer: "Scorer", sentences: list[Sentence], journal: Path | None, progress: Progress
) -> np.ndarray:
    """Each process scores a run of sentences that start alike, into a journal of its own."""
    read = list(map(scorer.as_read, sentences))
    distinct = dict(zip(read, sentences, strict=True))
    order = sorted(distinct)
    if journal and (rank := processes.rank()):
        journal = journal.with_stem(f"{journal.stem}-{rank}")
    own = [distinct[each] for each in processes.own_share(order)]
    scores = np.vstack(processes.gathered([journalled_scores(scorer, own, journal, progress)]))
    row = {each: place for place, each in enumerate(order)}
    return scores[[row[each] for each in read]]


def journalled_scores(
    scorer: "Scorer", sentences: list[Sentence], journal: Path | None, progress: Progress
) -> np.ndarray:
    """`Scorer.score_sentences`, saved in `journal` as it goes and not repeating what is there."""
    version = scorer.checkpoint.version

    def key(sentence: Sentence) -> bytes:
        read = scorer.as_read(sentence)  # words that sound alike share a score, across runs too
        return blake2b("\0".join((version, *read)).encode(), digest_size=16).digest()

    scores = np.empty((len(sentences), 3))
    message = f"Scoring with {model_label(scorer.name)}"
    try:
        if journal:
            journal.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(journal or ":memory:", timeout=60)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS scores"
                " (key BLOB PRIMARY KEY, sentence REAL, word REAL, gloss REAL)"
            )
            missing = []
            for index, sentence in enumerate(sentences):
                query = "SELECT sentence, word, gloss FROM scores WHERE key = ?"
                if saved := database.execute(query, (key(sentence),)).fetchone():
                    scores[index] = saved
                else:
                    missing.append(index)

            unsaved: list[tuple] = []
            saved_at = time.monotonic()
            stream = scorer.stream([sentences[index] for index in missing])
            for done, (place, row) in enumerate(stream, 1):
                scores[missing[place]] = row
                unsaved.append((key(sentences[missing[place]]), *row))
                if done == len(missing) or time.monotonic() - saved_at > _SAVE_EVERY_S:
                    with database:
                        database.executemany("REPLACE INTO scores VALUES (?, ?, ?, ?)", unsaved)
                    unsaved, saved_at = [], time.monotonic()
                if done % 16 == 1:
                    progress(message, 1 - (len(missing) - done) / len(sentences))
    except (sqlite3.Error, OSError) as error:
        raise PhompError(
            f"Cannot keep scores in {journal}: {error}. Choose another folder."
        ) from error
    return scores
