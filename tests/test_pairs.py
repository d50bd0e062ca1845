import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from phomp import MinimalPair, PhompError

words = st.text("abé'-,.“(", min_size=1, max_size=4)
phrases = st.lists(words, min_size=1, max_size=5).map(" ".join)


@pytest.mark.parametrize(
    ("typed", "parts"),
    [
        ("  A  { glim / snim }  shone. ", ("A", "glim", "snim", "shone.")),
        ("{Glim/Snim} shone.", ("", "Glim", "Snim", "shone.")),
        ("It was a {glim/snim}.", ("It was a", "glim", "snim", ".")),
        ("A glim shone.\r\n\r\nA snim shone.", ("A", "glim", "snim", "shone.")),
        ("Say “glim” now\nSay “snim” now", ("Say “", "glim", "snim", "” now")),
        ("星がキラキラ光る。\n星がゴロゴロ光る。", ("星が", "キラキラ", "ゴロゴロ", "光る。")),
        ("He has left.\nHe left.", ("He", "has left", "left", ".")),
        ("A {cafe\u0301/bar} opened", ("A", "café", "bar", "opened")),
    ],
)
def test_ways_of_typing_a_pair(typed, parts):
    pair = MinimalPair.parse(typed)
    assert (pair.left, pair.control, pair.treatment, pair.right) == parts


@pytest.mark.parametrize(
    "typed",
    ["", "One sentence.", "A {a/b/c} x", "A {a/b x", "{a/b} {c/d}", "{a/} x", "{a/a} x", "a\na"],
)
def test_a_malformed_pair_is_refused(typed):
    with pytest.raises(PhompError):
        MinimalPair.parse(typed)


@given(phrases, phrases)
def test_two_sentences_come_back_as_typed(control, treatment):
    assume(control != treatment)
    pair = MinimalPair.from_sentences(control, treatment)
    assert [side.text for side in pair.sentences] == [control, treatment]
    assert MinimalPair.parse(str(pair)) == pair


@given(st.text("ab {}/\n.", max_size=14))
def test_any_text_is_a_pair_or_a_plain_refusal(typed):
    try:
        pair = MinimalPair.parse(typed)
    except PhompError:
        return
    control, treatment = pair.sentences
    assert control != treatment
    assert (control.left, control.right) == (treatment.left, treatment.right)
