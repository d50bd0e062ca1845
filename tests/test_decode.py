import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phomp import Decoder, NgramModel, PhompError
from phomp.speech.lexicon import Lexicon

LABELS = ["", " ", *"abcehstx"]
LM = NgramModel.train(["the cat sat"] * 3 + ["the cat", "a hat"], order=3)


def spoken(frames, labels=LABELS):
    """Each frame is a label, or a mapping of labels to probabilities; _ is the blank."""
    probs = np.full((len(frames), len(labels)), 1e-8)
    for row, frame in zip(probs, frames, strict=True):
        for label, prob in (frame if isinstance(frame, dict) else {frame: 1}).items():
            row[labels.index(label.strip("_"))] = prob
    return np.log(probs)


UNSURE = spoken([*"the ", {"x": 0.6, "c": 0.4}, *"at sat"])


def test_beam_search_sums_the_paths_that_greedy_does_not():
    log_probs = spoken([{"_": 0.6, "a": 0.4}] * 2)
    assert (Decoder(LABELS).greedy(log_probs).text, Decoder(LABELS).decode(log_probs).text) == (
        "",
        "a",
    )


def test_the_language_model_settles_an_unsure_letter():
    assert Decoder(LABELS).decode(UNSURE).text == "the xat sat"
    assert Decoder(LABELS, lm=LM).decode(UNSURE).text == "the cat sat"


def test_a_model_in_another_case_than_the_labels_still_counts():
    assert Decoder([label.upper() for label in LABELS], lm=LM).decode(UNSURE).text == "THE CAT SAT"


def test_of_words_that_differ_only_in_case_the_likeliest_stands_for_all():
    lm = NgramModel.train(["the cat sat", "a cat", "the xat", "CAT"], order=2)
    assert Lexicon(lm, ("", *"CAT")).words["CAT"] == "cat"


def test_beta_buys_words():
    log_probs = spoken(["a", {" ": 0.4, "_": 0.6}, "b"])
    texts = [Decoder(LABELS, LM, alpha=0, beta=beta).decode(log_probs).text for beta in (0, 2)]
    assert texts == ["ab", "a b"]


@given(st.integers(0, 10**6))
def test_zero_weights_equal_plain_beam_search(seed):
    log_probs = np.log(np.random.default_rng(seed).dirichlet([0.2] * len(LABELS), 12) + 1e-12)
    fused = Decoder(LABELS, LM, beam_width=8, alpha=0, beta=0)
    assert fused.decode(log_probs).text == Decoder(LABELS, beam_width=8).decode(log_probs).text


def test_subword_labels():
    labels = ["▁the", "▁c", "▁x", "at", ""]
    log_probs = spoken(["▁the", {"▁x": 0.6, "▁c": 0.4}, "at", "_"], labels)
    assert Decoder(labels).greedy(log_probs).text == "the xat"
    assert Decoder(labels, lm=LM).decode(log_probs).text == "the cat"


def test_several_silent_labels_add_up():
    assert Decoder(["", "a", ""]).decode(np.log([[0.3, 0.4, 0.3]])).text == ""


def test_long_input_loses_and_doubles_nothing():
    log_probs = spoken([*"the__ ca_at sat_ "] * 600)
    assert Decoder(LABELS, lm=LM).decode(log_probs).text == " ".join(["the caat sat"] * 600)


def test_no_frames_give_no_text():
    assert Decoder(LABELS, lm=LM).decode(np.empty((0, len(LABELS)))).text == ""


def test_arpa_and_binary_forms_give_the_same_text(corpus):
    labels = ["", " ", "'", *"abcdefghijklmnopqrstuvwxyzäçöüğışṭ"]
    clips = np.load(corpus / "emissions/lg.npz")
    texts = []
    for name in ("luganda.5.arpa", "luganda.5.probing.binary", "luganda.5.trie.binary"):
        decoder = Decoder(labels, lm=NgramModel.load(corpus / "lmplz" / name))
        texts.append([decoder.decode(clips[f"arr_{n}"]).text for n in range(4)])
    assert texts[0] == texts[1] == texts[2]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Decoder(["a", " "]), "no blank"),
        (lambda: Decoder(LABELS, beam_width=0), "beam width"),
        (lambda: Decoder(LABELS, alpha=float("nan")), "α"),
        (lambda: Decoder(LABELS).decode(UNSURE.T), "shape"),
        (lambda: Decoder(LABELS).decode(UNSURE * np.nan), "NaN"),
        (lambda: Decoder(LABELS).decode(np.exp(UNSURE)), "probabilities"),
        (lambda: Decoder(["", "я"], lm=LM), "same alphabet"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(PhompError, match=message):
        attempt()
