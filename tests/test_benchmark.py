import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from phomp import MinimalPair, PhompError, Scorer, load_pairs, run_benchmark
from phomp.charts.report import save_report
from phomp.symbolism.benchmark import paper
from phomp.symbolism.benchmark.compare import Comparison, load_people
from phomp.symbolism.benchmark.summary import OTHER_FAMILIES, PAPERS_22, summarise
from phomp.symbolism.sampling import sample_pairs


@pytest.fixture(scope="module")
def result(tiny_causal):
    return run_benchmark(tiny_causal("gpt2"), per_phonestheme=4)


def test_a_sample_spreads_over_contexts_and_is_part_of_any_larger_one():
    small, large = sample_pairs(load_pairs(), 40), sample_pairs(load_pairs(), 100)
    assert len({(pair.phonestheme, pair.context) for pair in small}) == len(small) == 43 * 40
    assert set(small) < set(large)


def test_each_measure_is_as_defined(result, tiny_causal):
    pairs, scorer = sample_pairs(load_pairs(), 4), Scorer(tiny_causal("gpt2"))

    def margin(measure, context):
        typed = (str(context(p)).format(f"{{{p.control}/{p.treatment}}}") for p in pairs)
        scores = scorer.score(map(MinimalPair.parse, typed))
        return scores[f"{measure}_control"] - scores[f"{measure}_treatment"]

    gloss = margin("gloss", lambda pair: pair.context)
    alone = scorer.score(MinimalPair("", f" {p.control}", f" {p.treatment}", "") for p in pairs)
    expected = {
        "gloss": gloss,
        "sentence": margin("sentence", lambda pair: pair.context),
        "word_alone": alone.sentence_control - alone.sentence_treatment,
        "wrong_gloss": margin("gloss", lambda pair: pair.wrong_context),
        "crossed": gloss - margin("gloss", lambda pair: pair.crossed_context),
    }
    for name, margins in expected.items():
        shares = (margins > 0).groupby([pair.phonestheme for pair in pairs]).mean()
        assert result.rows(means=False)[name].to_dict() == shares.to_dict(), name
        assert result.rows()[name]["all"] == pytest.approx(shares.mean())
        assert result.rows()[name][PAPERS_22] == pytest.approx(
            shares[paper.gloss_scores().index].mean()
        )


def test_a_tie_counts_half_and_is_reported(result):
    items = result.items.assign(gloss_control=-5.0, gloss_treatment=[-5.0, -5.0, -6.0, -6.0] * 43)
    last = summarise(items).query("subset == 'every pair'").iloc[-1]
    assert (last.phonestheme, last.gloss, last.gloss_ties) == ("all", 0.75, 86)


def test_same_family_pairs_can_be_left_out(result):
    related = result.items.query("phonestheme == '-ash' and treatment_phonestheme == '-ick'")
    assert related.same_family.all()
    assert 0 < (~result.items.same_family).sum() == result.rows(OTHER_FAMILIES).n["all"] < 172


def test_an_interrupted_run_goes_on_where_it_stopped(result, tiny_causal, tmp_path, monkeypatch):
    monkeypatch.setattr("phomp.symbolism.benchmark.items._SAVE_EVERY_S", 0.001)
    options, shares = {"per_phonestheme": 4, "journal": tmp_path / "scores.sqlite"}, []

    def stop_halfway(message, share):
        if (share or 0) > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_benchmark(tiny_causal("gpt2"), progress=stop_halfway, **options)
    again = run_benchmark(tiny_causal("gpt2"), progress=lambda _, s: shares.append(s), **options)
    assert 0.3 < min(filter(None, shares)) < 0.6
    pd.testing.assert_frame_equal(again.items, result.items, atol=1e-4)
    other = run_benchmark(tiny_causal("llama"), **options)
    assert not np.allclose(other.items.gloss_control, result.items.gloss_control)


def test_correlations_give_the_papers_own_figures(result):
    comparison = Comparison([result])
    rho = comparison.agreement(*list(paper.TOKENIZERS.values())[:2], PAPERS_22).value
    assert rho == pytest.approx(0.686, abs=0.005)  # its Table 3


def test_people_from_trials_or_from_accuracies(tmp_path):
    trials = "kind,phonestheme,chose_control\ntrial,gl-,1\ntrial,GL-,False\ncheck,,1\ntrial,-ash,1"
    for text in (trials, "Phonestheme;Accuracy\ngl-;0,5\n-ash;100%"):
        (tmp_path / "people.csv").write_text(text)
        assert load_people(tmp_path / "people.csv", ["gl-", "-ash"]).to_dict() == {
            "gl-": 0.5,
            "-ash": 1,
        }
    (tmp_path / "people.csv").write_text("phonestheme,accuracy\ngl-,55\nzz-,0.5")
    with pytest.raises(PhompError, match=r"(?s)line 2: Write a share.*line 3: .zz-. is no"):
        load_people(tmp_path / "people.csv", ["gl-"])


def test_simulated_participants_are_not_called_people(result, tmp_path):
    (tmp_path / "trials.csv").write_text("phonestheme,chose_control,simulated\ngl-,1,1")
    report, *_ = save_report(Comparison([result]).with_people(tmp_path / "trials.csv"), tmp_path)
    assert "Simulated participants" in report.read_text()
    assert "your study" not in report.read_text()


def test_the_command_writes_tables_a_record_and_a_report(run, result, tiny_causal, tmp_path):
    models = ["--model", tiny_causal("gpt2"), "--model", tiny_causal("llama")]
    assert run("benchmark", *models, "--per-phonestheme", 4, "--out", tmp_path)[0] == 0
    summary = pd.read_csv(tmp_path / "summary.csv")
    headline = [
        "model",
        "phonestheme",
        "n",
        "gloss",
        "sentence",
        "word_alone",
        "wrong_gloss",
        "crossed",
    ]
    assert list(summary.columns[:8]) == headline
    assert (len(summary), summary.phonestheme.iloc[-1]) == (88, "all")
    assert summary.crossed[43] == pytest.approx(result.rows().crossed["all"])
    assert len(pd.read_csv(tmp_path / "items.csv")) == 2 * 172
    record = json.loads((tmp_path / "records.json").read_text())[0]
    assert (record["pairs_hash"], record["revision"]) == (
        result.record.pairs_hash,
        result.record.revision,
    )
    assert "--per-phonestheme 4" in record["command"]
    assert "Qwen2.5-3B (paper)" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "table",
    [
        "pair\nThe {cat/cats} sleeps.\nShe saw {him/he}.\n",
        "pair\nShe saw {him/he}.\n",
        "group,pair\nall,The {cat/cats} sleeps.\n<b>x,She saw {him/he}.\n,A {b/c} d\n",
    ],
)
def test_own_pairs_leave_empty_what_does_not_apply(run, tiny_causal, tmp_path, table):
    (tmp_path / "pairs.csv").write_text(table)
    options = ["--model", tiny_causal("gpt2"), "--pairs", tmp_path / "pairs.csv"]
    assert run("benchmark", *options, "--out", tmp_path)[0] == 0
    summary = pd.read_csv(tmp_path / "summary.csv").set_index("phonestheme")
    assert summary.n["all"] == table.count("{")
    assert summary.sentence.notna().all()
    assert summary[["wrong_gloss", "crossed"]].isna().all(axis=None)
    assert pd.read_csv(tmp_path / "items.csv").gloss_control.isna().sum() == 1
    assert "<b>x" not in (tmp_path / "report.html").read_text().partition("<body")[2]


def test_the_output_never_replaces_the_input(run, tmp_path):
    (tmp_path / "items.csv").write_text("pair\nA {b/c} d\n")
    code, _, err = run("benchmark", "--pairs", tmp_path / "items.csv", "--out", tmp_path)
    assert (code, "overwrite" in err) == (2, True)


def test_the_hash_follows_the_pairs(tiny_causal):
    pairs = load_pairs()[:2]
    changed = [pairs[0], replace(pairs[1], wrong_context=pairs[1].crossed_context)]
    hashes = [
        run_benchmark(tiny_causal("gpt2"), p).record.pairs_hash for p in (pairs, pairs, changed)
    ]
    assert hashes[0] == hashes[1] != hashes[2]
