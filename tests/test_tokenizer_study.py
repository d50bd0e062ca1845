from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from phomp import MinimalPair, PhompError, Scorer, load_pairs, run_benchmark
from phomp.core.checkpoints import locate
from phomp.symbolism import scoring
from phomp.symbolism.benchmark.cuts import cut
from phomp.symbolism.benchmark.summary import describe
from phomp.symbolism.benchmark.tokenizers import split_by_cut
from phomp.symbolism.pairs import EXAMPLE
from phomp.symbolism.pretraining.record import RECORD_FILE
from phomp.symbolism.scores import SIDES, TINY_MODELS


@pytest.fixture
def by_sound():
    pytest.importorskip("phonemizer")
    return Scorer("tiny-phoneme")


@pytest.fixture(params=TINY_MODELS)
def tiny(request):
    return request.getfixturevalue("by_sound") if "phon" in request.param else Scorer(request.param)


def part(tokens, name):
    return [token.text for token in tokens if token.part == name]


def test_the_shipped_models_differ_in_their_unit_alone():
    records = [locate(name).settings(RECORD_FILE) for name in TINY_MODELS]
    assert [f"tiny-{each['plan'].pop('tokenizer')}" for each in records] == TINY_MODELS
    for each in records:
        assert each["plan"] == records[0]["plan"]
        assert each["non_embedding_weights"] == records[0]["non_embedding_weights"]
        assert each["passes"] == pytest.approx(1, abs=0.001)


def test_a_shipped_model_knows_english_and_tells_unseen_characters_apart(tiny):
    pair = MinimalPair.parse("She opened the {door/dorp} and went in.")
    assert tiny.explain(pair).sentence.margin > 3
    for words in ("猫/犬", "😀/😢", "да/до"):
        assert tiny.explain(MinimalPair.parse(f"The {{{words}}} ran.")).word.winner
    with pytest.raises(PhompError, match=r"“Go on go on.*Shorten it"):
        tiny.score(MinimalPair.parse("Go on " + "go on " * 100 + "{now/then}."))


def test_phonemes_keep_the_parts_and_the_context_is_the_same_on_both_sides(by_sound):
    reading = by_sound.explain(MinimalPair.parse(EXAMPLE))
    assert part(reading.control, "word") == [" ", "ɡ", "l", "ɛ", "n", "θ", "ɚ"]
    assert "".join(part(reading.control, "right")) == " ʃaɪnz æt naɪt."
    # In running speech, "the" and "far" would change before a vowel.
    reading = by_sound.explain(MinimalPair.parse("Far the {apple/pear} is"))
    for name in ("left", "right"):
        assert part(reading.control, name) == part(reading.treatment, name)


def test_words_that_sound_alike_tie_exactly_in_any_batch_and_run(by_sound, tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "_SENTENCES_AT_ONCE", 3)
    others, journal = load_pairs()[::5000], tmp_path / "journal"
    alike = [MinimalPair(each.left, "knight", "night", each.right) for each in others]
    scores = by_sound.score([*others, *alike])[len(others) :].to_numpy()
    assert (scores[:, ::2] == scores[:, 1::2]).all()

    earlier = [MinimalPair(each.left, "knight", each.control, each.right) for each in others]
    run_benchmark("tiny-phoneme", earlier, journal=journal)
    items = run_benchmark("tiny-phoneme", alike, journal=journal).items
    assert items.sentence_control.equals(items.sentence_treatment)


@pytest.mark.parametrize(
    ("phonestheme", "tokens", "expected"),
    [
        ("gl-", "A| gl|im|.", (True, False)),
        ("gl-", "A| |gl|im|.", (True, False)),
        ("gl-", "A| g|lim|.", (False, True)),
        ("-[V]ng", "A| fl|ong|.", (True, False)),
        ("-[V]ng", "A| f|long|.", (False, False)),
        ("-[V]ng", "A| flo|ng|.", (False, True)),
        ("-oil", "A| gl|im|.", (None, None)),
        ("nouns", "A| gl|im|.", (None, None)),
    ],
)
def test_a_phonesthemes_cut(phonestheme, tokens, expected):
    word = tokens.replace("|", "")[2:-1]
    ends = np.cumsum([len(token) for token in tokens.split("|")])
    assert cut(MinimalPair("A", word, "other", ".", phonestheme), ends) == expected


@pytest.mark.parametrize("planted", [0, 0.2])
def test_the_split_finds_a_planted_gain_and_not_one_of_phonesthemes(planted):
    items, random = describe(load_pairs()[:4000]), np.random.default_rng(0)
    is_easy = items.phonestheme.isin(["bl-", "cl-"])
    is_one = random.random(len(items)) < np.where(is_easy, 0.8, 0.2)
    items = items.assign(one_token_control=is_one, split_control=~is_one)

    def result(gain):
        won = random.random(len(items)) < 0.4 + 0.3 * is_easy + gain * is_one
        names = ["gloss", "sentence", "word", "word_alone", "wrong_gloss", "crossed_gloss"]
        scores = pd.DataFrame(0.0, items.index, [f"{n}_{s}" for n in names for s in SIDES])
        return SimpleNamespace(label="", items=scores.assign(gloss_control=won - 0.5))

    split = split_by_cut(items, [result(planted), result(0)])
    subword, character = split.columns[:2]
    assert subword.by_cut["one token"].low > subword.by_cut["split between tokens"].high
    assert subword.gain.low < planted < subword.gain.high < planted + 0.1
    assert character.gain.low < 0 < character.gain.high
    assert split.character_lead["gloss"].low < -planted / 2 < split.character_lead["gloss"].high
