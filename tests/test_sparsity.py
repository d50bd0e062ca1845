import json
import math
from collections import Counter
from dataclasses import asdict
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import soundfile
import statsmodels.api as sm
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from phomp.core.errors import PhompError
from phomp.core.paths import ASSETS
from phomp.speech.language_table import paper_languages, read_languages
from phomp.speech.measures import MEASURES
from phomp.speech.regression import gain, regress
from phomp.speech.sparsity import Sparsity, measure, sample_lines

PRINTED = ASSETS / "papers" / "ctc_tables.csv"
ENGLISH = ASSETS / "english.txt"
texts = st.lists(st.text("abÉ. \t", max_size=60), max_size=30)


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return write


@given(texts)
def test_measures_follow_their_definitions(lines):
    words = " ".join(lines).split()
    counts, n = Counter(words), len(words)
    assume((v := len(counts)) > 1)
    p = sorted(count / n for count in counts.values())
    pairs = [pair for line in lines for pair in pairwise(line.split())]
    firsts = Counter(first for first, _ in pairs)
    surprisal = sum(-math.log2(pairs.count(pair) / firsts[pair[0]]) for pair in pairs)
    expected = {
        "h_unigram": stats.entropy(p, base=v),
        "h_bigram": surprisal / max(len(pairs), 1) / math.log2(v),
        "zipf_slope": stats.linregress(np.log(range(1, v + 1)), np.log(p[::-1])).slope,
        "ttr": v / n,
        "hlr": list(counts.values()).count(1) / n,
        "tpm": sum(share for share in p if share <= 0.01),
        "gini": np.abs(np.subtract.outer(p, p)).sum() / (2 * v),
        "awl": len("".join(words)) / n,
    }
    assert asdict(measure(lines)) == pytest.approx(expected | {"tokens": n, "types": v}, abs=1e-9)


def test_a_word_at_one_percent_is_in_the_tail():
    assert measure(["a " * 97 + "b b c"]).tpm == 0.01


@given(texts, st.integers(1, 50))
def test_a_sample_is_of_whole_lines_and_of_the_size_asked(lines, tokens):
    sample = [line.split() for line in sample_lines(lines, tokens, seed=1)]
    assert sum(map(len, sample)) == min(tokens, len(" ".join(lines).split()))
    assert all(words in map(str.split, lines) for words in sample[:-1])


def test_least_squares_equals_statsmodels():
    table = paper_languages()
    theirs = sm.OLS(gain(table), sm.add_constant(table[list(MEASURES)])).fit()
    ours = regress(table).fits[-1]
    press = np.sqrt(np.mean(theirs.get_influence().resid_press ** 2))
    assert (ours.r2, ours.adjusted_r2, ours.p, ours.loo_rmse) == pytest.approx(
        (theirs.rsquared, theirs.rsquared_adj, theirs.f_pvalue, press)
    )
    assert (ours.adjusted_r2, ours.p) == pytest.approx((0.30, 0.13), abs=0.005)


@pytest.mark.parametrize("kept", [1, 3])
def test_components_are_fitted_without_the_language_left_out(kept):
    table = paper_languages()

    def predict(rest, row):
        measures = rest[list(MEASURES)]
        mean, spread = measures.mean(), measures.std()
        axes = sm.PCA(measures.to_numpy(), ncomp=kept).eigenvecs
        fit = sm.OLS(gain(rest), sm.add_constant(((measures - mean) / spread) @ axes)).fit()
        return fit.params @ [1, *((row[list(MEASURES)] - mean) / spread) @ axes]

    predicted = [predict(table.drop(name), row) for name, row in table.iterrows()]
    regression = regress(table)
    expected = np.sqrt(np.mean((gain(table) - predicted) ** 2))
    assert regression.fits[kept].loo_rmse == pytest.approx(expected)
    if kept == 1:
        row = table.loc["koo"]
        sparsity = Sparsity(**row[list(MEASURES)], tokens=0, types=0)
        assert regression.forecast(sparsity) == pytest.approx(predict(table, row))


def test_the_verdict_tells_a_planted_effect_from_the_papers():
    table = paper_languages()
    assert "not reliably better" in regress(table).verdict
    planted = table.assign(wer_5gram=table.wer_greedy - 20 + 60 * table.ttr)
    assert "is reliably better" in regress(planted).verdict


def test_constant_and_repeated_measures_add_no_component():
    table = paper_languages()
    fits = regress(table.assign(tpm=0.7, hlr=table.ttr)).fits
    theirs = sm.OLS(
        gain(table), sm.add_constant(table[list(MEASURES)].drop(columns=["tpm", "hlr"]))
    )
    assert (len(fits), fits[-1].p) == (7, pytest.approx(theirs.fit().f_pvalue))
    with pytest.raises(PhompError, match="same gain"):
        regress(table.assign(wer_5gram=table.wer_greedy))


@given(st.sampled_from(["utf-8-sig", "utf-16"]), st.sampled_from([";", "\t"]), st.booleans())
def test_a_table_reads_the_same_from_a_spreadsheet(tmp_path_factory, encoding, separator, is_true):
    table = (paper_languages() if is_true else pd.read_csv(PRINTED, index_col=0)).reset_index()
    path = tmp_path_factory.mktemp("table") / "languages.csv"
    cells = table.rename(columns=str.upper).to_csv(sep=separator, decimal=",", index=False)
    path.write_text("Results\n\n" + cells, encoding)
    pd.testing.assert_frame_equal(read_languages(path), paper_languages())
    assert paper_languages().gini["aln"] == 0.83


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[:10], "at least 11 languages, and this table has 10"),
        (lambda table: table.assign(awl=np.nan), "line 2: awl must be a number"),
        (lambda table: table.assign(ttr=11), "ttr must be a number from 0 to 1"),
        (lambda table: table.assign(wer_greedy=0.4), "in percent"),
        (lambda table: table.rename({"bew": "aln"}), "“aln” has two rows"),
        (lambda table: table.drop(columns="gini"), "needs a header row"),
    ],
)
def test_bad_results_are_refused(run, write, change, message):
    code, out, err = run("corpus", "--results", write("a.csv", change(paper_languages()).to_csv()))
    assert (code, out) == (2, "")
    assert message in err


def test_own_results_give_the_regression_and_the_forecast(run, write):
    table = paper_languages()[:11]
    path = write("languages.csv", table.to_csv())
    printed = json.loads(run("corpus", "--results", path, "--json")[1])
    assert printed["fits"][-1] == pytest.approx(asdict(regress(table).fits[-1]))
    assert f"± {regress(table).loo_rmse:.1f}" in run("corpus", ENGLISH, "--results", path)[1]


def test_json_is_of_the_whole_text_and_several_are_of_equal_size(run, write):
    lines = ENGLISH.read_text("utf-8").splitlines()
    assert json.loads(run("corpus", ENGLISH, "--json")[1]) == asdict(measure(lines))
    short = write("short.txt", "\n".join(lines[:40]), "utf-16")
    out = run("corpus", ENGLISH, short, "--json")[1]
    first, second = map(json.loads, out.splitlines())
    assert second == {"text": "short.txt", **asdict(measure(lines[:40]))}
    assert first["tokens"] == second["tokens"]
    assert out == run("corpus", ENGLISH, short, "--json")[1]
    assert out != run("corpus", ENGLISH, short, "--json", "--seed", 1)[1]
    assert json.loads(run("corpus", short, "--json", "--tokens", 50)[1])["tokens"] == 50
    assert run("corpus", short, "--tokens", 10**6)[0] == 2


@pytest.mark.parametrize("text", ["", " \n", "one", "one one\none"])
def test_a_text_too_poor_to_measure_is_named(run, write, text):
    code, out, err = run("corpus", write("poor.txt", text), "--json")
    assert (code, out, err[:8]) == (2, "", "poor.txt")


def test_cautions(run, write):
    out = run("corpus", write("tiny.txt", "a b c d"))[1]
    assert all(said in out for said in ["much smaller", "outside the range", "above all 21", "±"])
    out = run("corpus", write("unspaced.txt", "今日は晴れです。\n明日は雨です。"))[1]
    assert "no spaces" in out
    assert "±" not in out


def test_a_speech_corpus_is_measured_by_its_transcripts(run, write, tmp_path):
    sentences = ["one two three", "two three four", "three five"]
    for number in range(3):
        soundfile.write(tmp_path / f"{number}.wav", np.zeros(8000), 16_000)
    rows = "".join(f"{number}.wav\t{said}\n" for number, said in enumerate(sentences))
    out = run("corpus", write("clips.tsv", "path\tsentence\n" + rows), "--json")[1]
    assert json.loads(out) == pytest.approx(asdict(measure(sentences)))


def test_the_report_keeps_text_as_text_and_spares_inputs(run, write, tmp_path):
    text = write("=<u>.txt", "<script>x</script> a b a\nb c")
    assert run("corpus", text, "--out", tmp_path)[0] == 0
    page = (tmp_path / "sparsity.html").read_text("utf-8").split("<body")[1]
    assert ("<u>" in page, "<script>x" in page, page.count("<div data-figure")) == (False, False, 2)
    row = pd.read_csv(tmp_path / "sparsity.csv").iloc[0]
    assert (row.text, row.tokens) == ("'=<u>.txt", 6)
    own = write("regression.csv", PRINTED.read_text())
    assert run("corpus", "--results", own, "--out", tmp_path)[0] == 2
    assert own.read_text() == PRINTED.read_text()
