import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, binomtest

from phomp import MinimalPair, Scorer
from phomp.core.stats import two_way_share
from phomp.study.analysis import analyse, people_needed
from phomp.study.export import study_data
from phomp.study.model_choices import scored_choices
from phomp.study.running import Study
from phomp.study.settings import Settings
from tests.study.conftest import take_part


def simulated(people, chance, **options):
    study, rng = Study(Settings(simulated=True, **options)), np.random.default_rng(0)
    for number in range(people):
        take_part(study, str(number), right=lambda t: t.kind != "trial" or rng.random() < chance(t))
    return study_data(study)


def test_a_planted_effect_is_recovered(run, tmp_path):
    def planted(name):
        return 0.8 if name.endswith("-") else 0.5

    analysis = analyse(simulated(100, lambda trial: planted(trial.phonestheme)))
    table = analysis.by_phonestheme
    truth = table.index.map(planted)
    assert ((table.low <= truth) & (truth <= table.high)).mean() > 0.88
    assert list(table.p_holm < 0.05) == list(truth > 0.5)
    assert analysis.kappa == pytest.approx(2 * np.mean(truth) - 1, abs=0.03)
    assert 0.8 < analysis.reliability < 0.97
    oracle = analysis.agreement(analysis.trials.chose_control.to_numpy())
    assert (oracle.same_choice.value, oracle.by_phonestheme.value) == pytest.approx((1, 1))

    assert f"median {table.accuracy.median():.3f}" in run("study", "results", "--out", tmp_path)[1]
    assert "participants are simulated" in (tmp_path / "report.html").read_text()
    assert len(pd.read_csv(tmp_path / "summary.csv")) == 43


def test_a_liking_for_one_word_cancels_over_both_contexts():
    analysis = analyse(
        simulated(30, lambda t: 0.8 if t.context == "own" else 0.2, design="crossed")
    )
    assert analysis.overall.low > 0.7
    assert analysis.crossed.low < 0.5 < analysis.crossed.high
    assert analysis.reliability < 0.4


def test_intervals_cover_the_truth_when_people_and_contexts_differ():
    rng, covered = np.random.default_rng(0), []
    people, contexts = np.repeat(np.arange(60), 20), rng.integers(40, size=1200)
    for _ in range(300):
        chance = 0.5 + rng.uniform(-0.25, 0.25, 60)[people] + rng.uniform(-0.25, 0.25, 40)[contexts]
        estimate, _ = two_way_share((rng.random(1200) < chance) * 1.0, people, contexts)
        covered.append(estimate.low < 0.5 < estimate.high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_a_model_chooses_on_the_sentences_that_were_shown(tiny_causal):
    trials = analyse(simulated(1, lambda trial: 1, design="crossed")).trials
    shown = [MinimalPair(*row) for row in trials[["left", "control", "treatment", "right"]].values]
    scores = Scorer(tiny_causal("gpt2")).score(shown)
    expected = scores.gloss_control > scores.gloss_treatment
    assert list(scored_choices(trials, tiny_causal("gpt2"))) == list(expected)


def test_the_number_of_people_has_the_power_and_one_fewer_has_not():
    def power(count):
        return sum(
            binom.pmf(k, count, 0.7) for k in range(count + 1) if binomtest(k, count).pvalue < 0.05
        )

    needed = people_needed(0.7)
    assert power(needed - 1) < 0.8 <= min(power(needed), power(needed + 1), power(needed + 2))
    assert people_needed(0.3) == needed < people_needed(0.7, tests=43)
