import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phomp import Decoder, NgramModel, PhompError
from phomp.speech import language_models
from phomp.speech.lexicon import Lexicon
from phomp.speech.reasons import reasons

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


both_engines = pytest.mark.parametrize("engine", ["numba", "pyctcdecode"])


def test_beam_search_sums_the_paths_that_greedy_does_not():
    log_probs = spoken([{"_": 0.6, "a": 0.4}] * 2)
    assert (Decoder(LABELS).greedy(log_probs).text, Decoder(LABELS).decode(log_probs).text) == (
        "",
        "a",
    )


@both_engines
def test_the_language_model_settles_an_unsure_letter_in_any_case(engine):
    assert Decoder(LABELS, engine=engine).decode(UNSURE).text == "the xat sat"
    best = Decoder([label.upper() for label in LABELS], LM, engine=engine).decode(UNSURE)
    assert best.text == "THE CAT SAT"
    assert best.acoustic_score == pytest.approx(np.log(0.4), abs=1e-4)
    assert best.lm_score == pytest.approx(LM.score("the cat sat") * np.log(10), abs=1e-4)
    assert best.words[1] == ("CAT", 0.08, 0.14, pytest.approx(0.4))


def test_open_vocab_spells_a_word_that_it_has_not_seen():
    log_probs = spoken([*"c", {"x": 0.6, "h": 0.4}, *"ats"])
    lines = ["The hats, the chat; each chase.", *["the chat"] * 300]
    assert Decoder(LABELS, NgramModel.train(lines)).decode(log_probs).text == "cxats"
    assert Decoder.open_vocabulary(LABELS, lines).decode(log_probs).text == "chats"


def test_the_n_best_differ_anywhere_in_a_long_text():
    log_probs = np.vstack([UNSURE, spoken([*" the cat sat"] * 20)])
    best, second = Decoder(LABELS, LM).n_best(log_probs, 2)
    assert second.text == best.text.replace("cat", "xat", 1)
    assert second.acoustic_score == pytest.approx(np.log(0.6), abs=1e-3)


def test_the_reason_for_a_change_is_the_ngram_that_gains_most():
    [reason] = reasons(Decoder(LABELS, LM), "the xat sat", "the cat sat")
    assert (reason.before, reason.after, reason.unknown) == ("xat", "cat", ("xat",))
    assert reason.ngram == ("<s>", "the", "cat")
    gain = (LM.score("the cat sat") - LM.score("the xat sat")) * np.log(10) + 3 * 4
    assert reason.gain == pytest.approx(0.2 * gain, abs=1e-4)
    # "a" and "the" are equally likely to start; only the next word tells them apart.
    lm = NgramModel.train(["a cat", "the hat"] * 5, order=2)
    [reason] = reasons(Decoder(LABELS, lm), "a hat", "the hat")
    assert reason.ngram == ("the", "hat")


def test_slow_models_are_kept_by_content_unless_that_is_forbidden(tmp_path, monkeypatch):
    monkeypatch.setattr(language_models, "_WORTH_STORING_CHARACTERS", 0)
    monkeypatch.setattr(language_models, "_kept", language_models._kept.__wrapped__)  # no memory
    build = language_models.from_lines
    build(("the cat",), tuple(LABELS), store=False)
    assert not list(tmp_path.rglob("*.pkl"))
    for text in ("the cat", "a hat", "the cat"):
        assert build((text,), tuple(LABELS)).by_decoder["2-gram"].tokens[3:] == text.split()
    assert len(list(tmp_path.rglob("*.pkl"))) == 2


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


@both_engines
def test_subword_labels(engine):
    labels = ["▁the", "▁c", "▁x", "at", ""]
    log_probs = spoken(["▁the", {"▁x": 0.6, "▁c": 0.4}, "at", "_"], labels)
    assert Decoder(labels).greedy(log_probs).text == "the xat"
    assert Decoder(labels, LM, engine=engine).decode(log_probs).text == "the cat"


@both_engines
def test_several_silent_labels_add_up(engine):
    assert Decoder(["", "a", ""], engine=engine).decode(np.log([[0.3, 0.4, 0.3]])).text == ""


@both_engines
def test_long_input_loses_and_doubles_nothing(engine):
    log_probs = spoken([*"the__ ca_at sat_ "] * 600)
    assert Decoder(LABELS, LM, engine=engine).decode(log_probs).text == " ".join(
        ["the caat sat"] * 600
    )


@both_engines
def test_no_frames_give_no_text(engine):
    assert Decoder(LABELS, LM, engine=engine).decode(np.empty((0, len(LABELS)))).text == ""


def test_arpa_and_binary_forms_give_the_same_text(corpus):
    labels = ["", " ", "'", *"abcdefghijklmnopqrstuvwxyzäçöüğışṭ"]
    clips = np.load(corpus / "emissions/lg.npz")
    texts = []
    for name in ("luganda.5.arpa", "luganda.5.probing.binary", "luganda.5.trie.binary"):
        decoder = Decoder(labels, NgramModel.load(corpus / "lmplz" / name), engine="pyctcdecode")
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
        (lambda: Decoder(LABELS).greedy(UNSURE * np.nan), "NaN"),
        (lambda: Decoder(LABELS, engine="pyctcdecode").decode(UNSURE * np.nan), "NaN"),
        (lambda: Decoder(LABELS).decode(np.exp(UNSURE)), "probabilities"),
        (lambda: Decoder(LABELS, LM).lm_scores(["café"]), "cannot write"),
        (lambda: Decoder(["", "я"], lm=LM), "same alphabet"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(PhompError, match=message):
        attempt()
