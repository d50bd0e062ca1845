"""The compiled search against exhaustive search and against kenlm."""

import math
from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phomp import Decoder, NgramModel
from phomp.speech.search.compiled import UNKNOWN_LETTER_NATS
from phomp.speech.search.engine import UNPRUNED_WIDTH

LINES = ["a b ab", "ab a", "b b a ba", "a b ab aab", "ba"]
ALPHABETS = [["", " ", "a", "b"], ["a", "▁a", "▁ab", "b", ""], ["", "a", "", "b", " "]]
WIDE = 20 * UNPRUNED_WIDTH
seeds = st.integers(0, 10**6)


def random_emissions(seed, frames, labels, evenness=0.5):
    probs = np.random.default_rng(seed).dirichlet([evenness] * len(labels), frames)
    return np.log(probs + 1e-12).astype(np.float32)


def every_text(log_probs, labels):
    """log P_ctc of each text, summed over all paths."""
    totals, probs = defaultdict(float), np.exp(log_probs.astype(float))
    for path in product(range(len(labels)), repeat=len(log_probs)):
        text = "".join(labels[column] for column, _ in groupby(path)).replace("▁", " ")
        totals[" ".join(text.split())] += probs[range(len(path)), path].prod()
    return {text: math.log(total) for text, total in totals.items()}


def log_p_lm(lm, text):
    unknown = [word for word in text.split() if word not in lm.ids and lm.unit == "word"]
    return lm.score(text) * math.log(10) - UNKNOWN_LETTER_NATS * len("".join(unknown))


@settings(max_examples=40)
@given(
    seeds,
    st.sampled_from(ALPHABETS),
    st.sampled_from([(1, "word"), (2, "word"), (4, "word"), (3, "char"), (8, "char")]),
    st.sampled_from([0, 0.2, 1.5]),
    st.sampled_from([-1, 0, 2]),
)
def test_it_equals_exhaustive_search(seed, labels, kind, alpha, beta):
    lm, log_probs = NgramModel.train(LINES, *kind), random_emissions(seed, 4, labels)
    acoustic = every_text(log_probs, labels)
    total = {t: p + alpha * log_p_lm(lm, t) + beta * len(t.split()) for t, p in acoustic.items()}
    found = Decoder(labels, lm, WIDE, alpha, beta).n_best(log_probs, 8)
    assert [each.score for each in found] == pytest.approx(sorted(total.values())[:-9:-1], abs=1e-4)
    for each in found:
        assert each.score == pytest.approx(total[each.text], abs=1e-4)
        assert each.acoustic_score == pytest.approx(acoustic[each.text], abs=1e-4)


@settings(max_examples=15)
@given(seeds, st.sampled_from(ALPHABETS))
def test_open_vocab_equals_exhaustive_search(seed, labels):
    decoder = Decoder.open_vocabulary(labels, LINES, WIDE)
    log_probs = random_emissions(seed, 4, labels)
    total = {
        t: p + decoder.lm_scores(t.split()).sum() for t, p in every_text(log_probs, labels).items()
    }
    best = decoder.decode(log_probs)
    assert (best.text, best.score) == (
        max(total, key=total.get),
        pytest.approx(max(total.values()), abs=1e-4),
    )


@pytest.mark.parametrize("order", [2, 3, 5])
@given(st.lists(st.sampled_from(["a", "b", "ab", "ba", "aab"]), max_size=9))
def test_lm_scores_equal_kenlms(order, words):
    lm = MODELS[order]
    expected = [math.log(10) * score for score, _, _ in lm.kenlm.full_scores(" ".join(words))]
    assert Decoder(ALPHABETS[0], lm).lm_scores(words) == pytest.approx(expected, abs=1e-4)


MODELS = {order: NgramModel.train(LINES, order) for order in (2, 3, 5)}


def test_a_pruned_model_that_lacks_an_ngrams_ending(tmp_path):
    (tmp_path / "lm.arpa").write_text(
        "\\data\\\nngram 1=5\nngram 2=2\nngram 3=1\n\n\\1-grams:\n-2 <unk>\n0 <s> -0.1\n-1 </s>\n"
        "-0.5 a -0.2\n-0.6 b -0.3\n\n\\2-grams:\n-0.2 <s> a -0.4\n-0.1 b a\n\n"
        "\\3-grams:\n-0.05 <s> a b\n\n\\end\\\n"
    )
    scores = Decoder(ALPHABETS[0], NgramModel.load(tmp_path / "lm.arpa")).lm_scores(["a", "b", "a"])
    assert scores / math.log(10) == pytest.approx([-0.2, -0.05, -0.1, -1.2], abs=1e-6)


@settings(max_examples=25)
@given(seeds, st.sampled_from([1, 3, 50]))
def test_a_pruned_search_lists_distinct_texts_in_order_with_their_words_in_time(seed, width):
    labels = ALPHABETS[seed % 3]
    log_probs = random_emissions(seed, 60, labels, 0.1)
    decoder = Decoder(labels, MODELS[3], width)
    found = decoder.n_best(log_probs, 6)
    assert found[0] == decoder.decode(log_probs)
    assert len({each.text for each in found}) == len(found) >= min(width // 3, 6)
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    for each in [*found, decoder.greedy(log_probs)]:
        assert " ".join(word.text for word in each.words) == each.text
        times = [time for word in each.words for time in (word.start_s, word.end_s)]
        assert [0, *times, 1.2] == sorted([0, *times, 1.2])


def test_a_model_that_forbids_unknown_words_still_gives_a_text(tmp_path):
    (tmp_path / "lm.arpa").write_text(
        "\\data\\\nngram 1=4\n\n\\1-grams:\n-inf <unk>\n0 <s>\n-1 </s>\n-1 a\n\n\\end\\\n"
    )
    decoder = Decoder(ALPHABETS[0], NgramModel.load(tmp_path / "lm.arpa"))
    assert decoder.decode(np.array([[-np.inf, -np.inf, -np.inf, 0]])).text == "b"


def test_a_saved_model_gives_the_same_texts(tmp_path):
    MODELS[5].save(tmp_path / "lm.arpa")
    clips = [random_emissions(seed, 40, ALPHABETS[0]) for seed in range(20)]
    loaded = Decoder(ALPHABETS[0], NgramModel.load(tmp_path / "lm.arpa"), alpha=1)
    fresh = Decoder(ALPHABETS[0], MODELS[5], alpha=1)
    assert loaded.decode_batch(clips) == [fresh.decode(clip) for clip in clips]


def test_thousands_of_labels():
    labels = ["", *(f"{'▁' * (n % 2)}{chr(0x4E00 + n)}x" for n in range(5000))]
    path = np.random.default_rng(0).integers(len(labels), size=200)
    log_probs = np.full((len(path), len(labels)), np.log(0.1 / len(labels)))
    log_probs[range(len(path)), path] = np.log(0.9)
    greedy = Decoder(labels).greedy(log_probs).text
    assert Decoder.open_vocabulary(labels, [greedy]).decode(log_probs).text == greedy


@pytest.mark.parametrize("alpha", [0.2, 1e4])
def test_ties_impossible_labels_and_huge_weights_still_give_a_text(alpha):
    log_probs = np.full((40, 4), np.log(1 / 4))
    log_probs[20] = [-np.inf, -np.inf, -np.inf, 0]
    found = Decoder(ALPHABETS[0], MODELS[2], 5, alpha).decode(log_probs)
    assert "b" in found.text
    assert math.isfinite(found.score)
