from string import ascii_lowercase
from unicodedata import normalize

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phomp.speech.comparison import compare
from phomp.speech.error_rates import count_errors
from phomp.speech.normalize import Alphabet

ENGLISH = Alphabet(["", " ", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ'"])
sentences = st.lists(st.sampled_from(["a", "bb", "cab"]), max_size=8).map(" ".join)


@pytest.mark.parametrize(
    ("letters", "text", "expected"),
    [
        ("DONT'", "Don’t!", "DON'T"),
        ("dont", "Don’t!", "dont"),
        ("ng'ombe", "‘Ng’ombe!’ ’mbe ng’.", "ng'ombe 'mbe ng'"),
        ("ıisparzm", "ISPARTA İzmir", "ısparta izmir"),
        ("IİZMR", "izmir ırz", "İZMİR IRZ"),
        ("izmr", "İzmir", "izmir"),
        ("café", "cafe\u0301", "café"),
        ("cafe\u0301", "Café", "cafe\u0301"),
        ("aAbB.", "Ab, aB.", "Ab aB."),
        ("fine", "ﬁ\u00adne—fine", "fine fine"),
        (
            ascii_lowercase + "'",
            "Say ‘yes’ to the 'big dog's bark'.",
            "say yes to the big dog's bark",
        ),
        ("ʼaŋ", "'a ŋa' ‘aŋ’", "ʼa ŋaʼ aŋ"),
        ("bank", "ba˥ kʼan", "ba˥ kʼan"),
        ("ab", "a\u200bb", "a b"),
        (normalize("NFD", "한"), "한", normalize("NFD", "한")),
        ("कित", "किताब।", "किताब"),
    ],
)
def test_text_takes_the_models_case_and_marks(letters, text, expected):
    assert Alphabet(["", " ", *letters]).normalize(text) == expected


def test_cleaning_splits_sentences_and_tells_what_it_dropped():
    text = ENGLISH.clean(["Mr. Li has 2 cats. So do I? We like the café:bar!", "", "42"])
    assert text.lines == ("MR LI HAS <unk> CATS", "SO DO I", "WE LIKE THE <unk> BAR")
    assert "(:)" in text.note
    assert "Dropped 3" in text.note
    assert "CAFÉ" in text.note


def test_a_reference_keeps_letters_that_the_model_lacks():
    assert count_errors("The café.", "THE CAF", ENGLISH).wer == 50


@given(sentences.filter(bool), sentences)
def test_error_rates_equal_jiwers_and_the_alignment_spells_both_texts(reference, hypothesis):
    errors = count_errors(reference, hypothesis)
    assert errors.wer == pytest.approx(100 * jiwer.wer(reference, hypothesis))
    assert errors.cer == pytest.approx(100 * jiwer.cer(reference, hypothesis))
    assert [word.reference for word in errors.words if word.reference] == reference.split()
    assert [word.hypothesis for word in errors.words if word.hypothesis] == hypothesis.split()


@given(sentences, sentences)
def test_a_transcript_is_marked_exactly_when_it_differs(greedy, beam):
    compared = compare({"greedy": greedy, "beam": beam})["beam"]
    assert [word for word, _ in compared.words if word] == beam.split()
    assert any(marked for _, marked in compared.words) == (greedy != beam)
    assert compared.same_as == ("greedy" if greedy == beam else None)
