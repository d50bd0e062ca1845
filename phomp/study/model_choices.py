"""What a model chooses on the trials that people answered."""

import numpy as np
import pandas as pd

from phomp.core.paths import score_cache
from phomp.core.progress import Progress, silent
from phomp.symbolism.benchmark.items import journalled_scores
from phomp.symbolism.benchmark.shipped import shipped_results
from phomp.symbolism.benchmark.summary import wins
from phomp.symbolism.pairs import Sentence


def shipped_choices(trials: pd.DataFrame) -> dict[str, np.ndarray]:
    """By model, for those whose shipped results hold every one of these trials."""
    choices = {}
    is_own = (trials.context == "own").to_numpy()
    for result in shipped_results():
        items = result.items.set_index("id").reindex(trials.pair_id)
        own = items.gloss_control - items.gloss_treatment
        margins = np.where(is_own, own, items.crossed_gloss_treatment - items.crossed_gloss_control)
        # A user's table may give a shipped pair another crossed context.
        borrowed = items.crossed_context.fillna("").str.replace(" ", "").to_numpy()
        shown = (trials.left + "{}" + trials.right).str.replace(" ", "").to_numpy()
        if not np.isnan(margins).any() and (is_own | (borrowed == shown)).all():
            choices[result.record.model] = wins(margins)
    return choices


def scored_choices(trials: pd.DataFrame, model: str, progress: Progress = silent) -> np.ndarray:
    """By the gloss score, or by the word's where nothing follows it."""
    from phomp.symbolism.scoring import Scorer

    shown = [Sentence(*side) for pair in trials.shown_pair for side in pair]
    numbers = {sentence: number for number, sentence in enumerate(dict.fromkeys(shown))}
    scores = journalled_scores(
        Scorer(model, progress=progress), list(numbers), score_cache(), progress
    )
    sides = scores[[numbers[sentence] for sentence in shown]].reshape(-1, 2, 3)
    sentence, _, gloss = (sides[:, 0] - sides[:, 1]).T
    return wins(np.where(trials.right.str.contains(r"\w"), gloss, sentence))
