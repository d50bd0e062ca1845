import numpy as np
import pandas as pd
import pytest

from phomp import Scorer, load_pairs
from phomp.study.model_choices import scored_choices, shipped_choices
from phomp.symbolism.benchmark.items import score_items
from phomp.symbolism.benchmark.result import hash_of
from phomp.symbolism.benchmark.shipped import shipped_results
from phomp.symbolism.benchmark.summary import summarise
from tests.study.test_analysis import simulated


def test_seven_models_ship():
    sizes = {each.label: set(each.rows(means=False).n) for each in shipped_results()}
    assert sizes == {
        "GPT-2": {1000},
        "DistilGPT-2": {1000},
        "SmolLM2-135M": {1000},
        "Pythia-1B": {100},
        "Tiny-subword": {250},
        "Tiny-character": {250},
        "Tiny-phoneme": {250},
    }


@pytest.mark.parametrize("result", shipped_results(), ids=lambda result: result.label)
def test_a_result_is_of_todays_pairs_and_its_summary_follows_from_its_scores(result):
    assert hash_of(result.items) == result.record.pairs_hash
    pd.testing.assert_frame_equal(
        summarise(result.items), result.summary, check_dtype=False, rtol=1e-4
    )


@pytest.mark.parametrize(
    "result", shipped_results()[1:3] + shipped_results()[4:], ids=lambda result: result.label
)
def test_shipped_scores_are_what_the_model_gives(result):
    if result.label == "Tiny-phoneme":
        pytest.importorskip("phonemizer")
    items, pairs = result.items[:: len(result.items) // 5 + 1], {p.id: p for p in load_pairs()}
    fresh = score_items(Scorer(result.record.model), [pairs[each] for each in items.id], None)
    np.testing.assert_allclose(items[fresh.columns], fresh, atol=1e-3)


def test_shipped_scores_serve_a_study_in_both_contexts():
    trials = simulated(1, lambda trial: 1, design="crossed").trials.query("kind == 'trial'")
    model = "distilbert/distilgpt2"
    assert list(shipped_choices(trials)[model]) == list(scored_choices(trials, model))
