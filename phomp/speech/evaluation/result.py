"""One corpus's errors, and the tables that follow from them."""

from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from phomp.core.stats import ClusterBootstrap, Estimate
from phomp.speech.corpus import Clip, Skipped
from phomp.speech.error_rates import Errors
from phomp.speech.evaluation.tuning import Surface
from phomp.speech.settings import Settings
from phomp.speech.sparsity import Sparsity

Rate = Literal["wer", "cer"]

_COUNTS: dict[Rate, list[str]] = {
    "wer": ["word_errors", "reference_words"],
    "cer": ["character_errors", "reference_characters"],
}
_SPEAKERS_TO_REDRAW = 20
_LENGTHS = {"1–3": 3, "4–6": 6, "7–9": 9, "10+": np.inf}


class Utterance(NamedTuple):
    clip: Clip
    sound: Path
    reference: str
    hypotheses: dict[str, str]
    errors: dict[str, Errors]


@dataclass(frozen=True, eq=False)
class Evaluation:
    corpus: str
    scored: list[Utterance]
    skipped: list[Skipped]
    main_rate: Rate
    """CER for a script without spaces."""
    normalisation: str
    notes: list[str]
    """For the user: what was scored, against what, and what was left out."""
    settings: Settings
    vocabulary: frozenset[str]
    """The words that the language model knows."""
    sparsity: Sparsity | None
    surfaces: list[Surface]
    tainted: bool
    """Whether the user's ready-made model has seen the scored sentences."""
    is_quick_trial: bool
    """Whether the model is an English one, adapted to another language."""

    @property
    def decoders(self) -> list[str]:
        return list(self.scored[0].errors)

    @cached_property
    def utterances(self) -> pd.DataFrame:
        """A row for each clip and decoder."""
        counted = ("wer", "cer", *_COUNTS["wer"], *_COUNTS["cer"])
        counts = attrgetter(*counted)
        rows = [
            (
                each.clip.id,
                each.clip.speaker,
                name,
                each.reference,
                each.hypotheses[name],
                *counts(errors),
            )
            for each in self.scored
            for name, errors in each.errors.items()
        ]
        return pd.DataFrame(
            rows, columns=["path", "speaker", "decoder", "reference", "hypothesis", *counted]
        )

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row a decoder: its rates and their change from greedy's, with 95% intervals."""
        rows = {}
        for name in self.decoders:
            rates = {rate: self.rate(name, rate) for rate in _COUNTS}
            row: dict[str, object] = {rate: each.value for rate, each in rates.items()}
            for rate, each in rates.items():
                _, row[f"{rate}_low"], row[f"{rate}_high"] = each
            for rate in _COUNTS:
                columns = (f"{rate}_change{end}" for end in ("", "_low", "_high"))
                row.update(zip(columns, self.change(name, "greedy", rate), strict=True))
            weights = self.settings.weights.of(name)
            has_lm = name not in ("greedy", "beam")
            rows[name] = row | {
                "clips": len(self.scored),
                "alpha": weights.alpha if has_lm else np.nan,
                "beta": weights.beta if has_lm else np.nan,
                "main_rate": self.main_rate,
                "normalisation": self.normalisation,
                "lm_has_seen_the_sentences": self.tainted and name == "custom",
            }
        return pd.DataFrame.from_dict(rows, "index").rename_axis("decoder")

    def rate(self, decoder: str, rate: Rate) -> Estimate:
        return self._estimate(self._draws[decoder, rate])

    def change(self, decoder: str, baseline: str, rate: Rate) -> Estimate:
        """In points. Both decoders get the same redrawn clips."""
        return self._estimate(self._draws[decoder, rate] - self._draws[baseline, rate])

    @cached_property
    def by_speaker(self) -> pd.DataFrame:
        groups = self.utterances.groupby(["speaker", "decoder"], sort=False)
        totals = groups[[*_COUNTS["wer"], *_COUNTS["cer"]]].sum()
        rates: dict[str, pd.Series] = {
            rate: 100 * totals[wrong] / totals[of] for rate, (wrong, of) in _COUNTS.items()
        }
        return pd.DataFrame({"clips": groups.size(), "words": totals.reference_words, **rates})

    @cached_property
    def by_word(self) -> pd.DataFrame:
        """The percentage of reference words that were missed, by length and by being known."""
        words = pd.DataFrame(
            [
                (word.reference in self.vocabulary, len(word.reference), name, word.kind != "equal")
                for each in self.scored
                for name, errors in each.errors.items()
                for word in errors.words
                if word.reference
            ],
            columns=["in_lm", "letters", "decoder", "missed"],
        )
        words["letters"] = pd.cut(words.letters, [0, *_LENGTHS.values()], labels=list(_LENGTHS))
        words["decoder"] = pd.Categorical(words.decoder, self.decoders)
        groups = words.groupby(["in_lm", "letters", "decoder"], observed=True).missed
        return pd.DataFrame({"words": groups.size(), "missed": 100 * groups.mean()})

    @property
    def redraws_speakers(self) -> bool:
        """With few speakers their spread cannot be estimated, and clips are redrawn instead."""
        speakers = {each.clip.speaker for each in self.scored}
        return len(speakers) >= _SPEAKERS_TO_REDRAW and "" not in speakers

    @cached_property
    def _draws(self) -> dict[tuple[str, Rate], np.ndarray]:
        """Each rate in percent: as measured, and then in each redrawn corpus."""
        draws = {}
        for name, rows in self.utterances.groupby("decoder", sort=False):
            clusters = pd.factorize(rows.speaker if self.redraws_speakers else rows.path)[0]
            bootstrap = ClusterBootstrap(clusters.max() + 1)
            for rate, columns in _COUNTS.items():
                wrong, total = (
                    np.r_[counts.sum(), bootstrap.sums(counts, clusters[:, None])[0]]
                    for counts in rows[columns].to_numpy().T
                )
                draws[name, rate] = 100 * wrong[total > 0] / total[total > 0]
        return draws

    def _estimate(self, draws: np.ndarray) -> Estimate:
        low, high = np.percentile(draws[1:], (2.5, 97.5)) if len(self.scored) > 1 else [np.nan] * 2
        return Estimate(float(draws[0]), float(low), float(high))
