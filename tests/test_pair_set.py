"""The shipped set keeps the rules of the paper's section 2.2.1."""

import re
from collections import Counter

import pytest
import wordfreq

from phomp import generate_pairs, load_pairs
from phomp.symbolism.inventory import shipped_inventory
from phomp.symbolism.pair_files import shipped_by_phonestheme
from phomp.symbolism.words import is_offensive

INVENTORY = shipped_inventory()


def spelling(name, word):
    phonestheme = INVENTORY[name]
    fits = word.startswith if phonestheme.initial else word.endswith
    return max(filter(fits, phonestheme.spellings), key=len)


@pytest.fixture(scope="module")
def words():
    return {word for pair in load_pairs() for word in (pair.control, pair.treatment)}


def test_seed_zero_gives_the_shipped_set_and_another_seed_another():
    assert generate_pairs(0) == load_pairs()
    assert generate_pairs(1, 2) != generate_pairs(0, 2)


def test_each_phonestheme_has_1000_distinct_words_evenly_spelled_in_40_contexts():
    groups = shipped_by_phonestheme()
    assert len(groups) == 43
    assert len({pair.id for pair in load_pairs()}) == 43_000
    for name, pairs in groups.items():
        assert len({pair.control for pair in pairs}) == len(pairs) == 1000
        assert len({pair.context for pair in pairs}) >= 40
        uses = Counter(spelling(name, pair.control) for pair in pairs)
        assert uses.keys() == set(INVENTORY[name].spellings)
        assert max(uses.values()) - min(uses.values()) <= 1


def test_words_are_unknown_but_natural(words):
    def trigrams(words):
        return {word[start : start + 3] for word in words for start in range(len(word) - 2)}

    assert not any(wordfreq.word_frequency(word, "en") for word in words)
    assert trigrams(words) <= trigrams(wordfreq.top_n_list("en", 10_000))


def test_no_word_offends(words):
    assert is_offensive("glshitor")
    assert not any(map(is_offensive, words))


def test_the_two_words_share_their_base_and_no_letter_of_their_clusters():
    for pair in load_pairs():
        ours = spelling(pair.phonestheme, pair.control)
        theirs = spelling(pair.treatment_phonestheme, pair.treatment)
        cut = str.removeprefix if INVENTORY[pair.phonestheme].initial else str.removesuffix
        assert cut(pair.control, ours) == cut(pair.treatment, theirs)
        assert not set(ours) & set(theirs)


def test_each_word_carries_exactly_one_phonestheme(words):
    starts = [s for p in INVENTORY.values() if p.initial for s in p.spellings]
    ends = [s for p in INVENTORY.values() if not p.initial for s in p.spellings]
    for pair in load_pairs():
        for name, word in (
            (pair.phonestheme, pair.control),
            (pair.treatment_phonestheme, pair.treatment),
        ):
            found = [*filter(word.startswith, starts), *filter(word.endswith, ends)]
            own = spelling(name, word)
            assert own in found
            assert all(other in own for other in found), word


def test_no_context_gives_its_pair_away():
    uses = {
        (str(context), name)
        for pair in load_pairs()
        for context in (pair.context, pair.wrong_context, pair.crossed_context)
        for name in (pair.phonestheme, pair.treatment_phonestheme)
    }
    assert INVENTORY["-ash"].is_in_text("It crashed.")
    assert not any(INVENTORY[name].is_in_text(text) for text, name in uses)
    assert not any(re.search(r"\ban \{", text, re.IGNORECASE) for text, _ in uses)


def test_borrowed_contexts_come_from_the_right_phonesthemes():
    owners = {pair.context: INVENTORY[pair.phonestheme] for pair in load_pairs()}
    for pair in load_pairs():
        both = INVENTORY[pair.phonestheme].families | INVENTORY[pair.treatment_phonestheme].families
        assert owners[pair.crossed_context].id == pair.treatment_phonestheme
        assert not owners[pair.wrong_context].families & both
