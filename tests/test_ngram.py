import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phomp import NgramModel, PhompError

WORDS = ["a", "b", "c", "é", "null", "NaN", "#"]
sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=7).map(" ".join)
texts = st.lists(sentences, min_size=1, max_size=25)
LINES = ["the cat sat", "the dog sat", "the cat ran off", 'a "naïve" cat']


def entries(path):
    rows = (line.split("\t") for line in path.read_text().splitlines() if "\t" in line)
    return {row[1]: (float(row[0]), float(row[2]) if row[2:] else 0) for row in rows}


@pytest.mark.parametrize(("name", "order"), [("luganda", 2), ("luganda", 5), ("tiny", 3)])
def test_every_entry_equals_lmplz(corpus, tmp_path, name, order):
    lines = (corpus / "lmplz" / f"{name}.txt").read_text().splitlines()
    NgramModel.train(lines, order).save(tmp_path / "lm.arpa")
    ours, theirs = entries(tmp_path / "lm.arpa"), entries(corpus / f"lmplz/{name}.{order}.arpa")
    assert ours.keys() == theirs.keys()
    assert max(np.abs(np.subtract(ours[key], theirs[key])).max() for key in ours) < 1e-5


def test_a_model_small_enough_to_work_out_by_hand():
    lm = NgramModel.train(["a a"], order=2)
    # Left neighbours: a has 2, </s> has 1. Discounts 1 and 0.5 free half, shared among 3 tokens.
    a, end = 1 / 3 + 1 / 6, 0.5 / 3 + 1 / 6
    expected = (0.5 + 0.5 * a) * (0.25 + 0.5 * end)
    assert lm.score("a") == pytest.approx(np.log10(expected))


@given(texts, st.integers(1, 6), st.lists(st.sampled_from("abcz"), max_size=5), st.booleans())
def test_next_word_probabilities_sum_to_one(lines, order, context, with_frequencies):
    frequencies = {"a": 0.5, "q": 0.01} if with_frequencies else None
    lm = NgramModel.train(lines, order, frequencies=frequencies)

    def after_context(word):
        return list(lm.kenlm.full_scores(" ".join([*context, word]), eos=False))[-1][0]

    assert sum(10 ** after_context(w) for w in lm.tokens if w != "<s>") == pytest.approx(1, 1e-4)


@given(texts, st.integers(1, 6), sentences)
def test_scores_equal_kenlm(lines, order, sentence):
    lm = NgramModel.train(lines, order)
    assert lm.score(sentence) == pytest.approx(lm.kenlm.score(sentence), abs=1e-4)


@given(lines=texts, order=st.integers(1, 8), unit=st.sampled_from(["word", "char"]))
def test_saving_and_loading_changes_nothing(tmp_path, lines, order, unit):
    lm = NgramModel.train(lines, order, unit)
    lm.save(tmp_path / "lm.arpa.gz")
    loaded = NgramModel.load(tmp_path / "lm.arpa.gz")
    assert (loaded.tokens, loaded.unit, loaded.order) == (lm.tokens, unit, order)
    for ours, theirs in zip(lm.levels, loaded.levels, strict=True):
        assert all(map(np.array_equal, ours, theirs))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: ("made by another tool\n\n" + text.replace("\t", " ")).encode(),
        lambda text: text.replace("\t0\n", "\n").replace("<unk>", "<UNK>").encode(),
    ],
)
def test_arpa_files_as_other_tools_save_them(tmp_path, resave):
    lm, file = NgramModel.train(LINES, 3), tmp_path / "lm.arpa"
    lm.save(file)
    file.write_bytes(resave(file.read_text()))
    sentence = 'the "naïve" cat flew'
    assert NgramModel.load(file).score(sentence) == lm.score(sentence)


@pytest.mark.parametrize("form", ["probing", "trie"])
def test_a_binary_has_the_words_and_scores_of_its_arpa(corpus, form):
    arpa = NgramModel.load(corpus / "lmplz/luganda.5.arpa")
    binary = NgramModel.load(corpus / f"lmplz/luganda.5.{form}.binary")
    sentence = " ".join([*arpa.tokens[3:9], "unseen"])
    assert (set(binary.tokens), binary.order) == (set(arpa.tokens), 5)
    assert binary.score(sentence) == pytest.approx(arpa.score(sentence), abs=1e-4)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "\n".join(LINES), "give it as text"),
        (lambda text: text.replace("ngram 2=", "ngram 2=9"), "header counts"),
        (lambda text: text.replace("\tthe cat\t", "\tthe cow\t"), "missing from the lower"),
        (lambda text: text.replace("\n-", "\nx", 1), "malformed"),
        (lambda text: text.replace("\tdog\t", "\tcat\t"), "repeated"),
        (lambda text: "mmap lm broken", "damaged"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(tmp_path, damage, message):
    file = tmp_path / "lm.arpa"
    NgramModel.train(LINES, 3).save(file)
    file.write_text(damage(file.read_text()))
    with pytest.raises(PhompError, match=message):
        NgramModel.load(file)


@pytest.mark.parametrize("arguments", [([" ", ""], 2), (LINES, 0), (LINES, 2.5), (LINES, 2, "x")])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(PhompError):
        NgramModel.train(*arguments)


def test_either_spelling_of_the_unknown_word_survives_saving(tmp_path):
    NgramModel.train(["a <UNK> b <unk>"], order=2).save(tmp_path / "lm.arpa")
    assert NgramModel.load(tmp_path / "lm.arpa").tokens == ["<unk>", "<s>", "</s>", "a", "b"]


def test_a_file_of_too_high_an_order_is_refused(tmp_path):
    head = "".join(f"ngram {n}=0\n" for n in range(1, 14))
    body = "".join(f"\n\\{n}-grams:\n" for n in range(1, 14))
    (tmp_path / "lm.arpa").write_text(f"\\data\\\n{head}{body}\n\\end\\\n")
    with pytest.raises(PhompError, match="order 13"):
        NgramModel.load(tmp_path / "lm.arpa")
