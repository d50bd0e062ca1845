import math
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM, AutoTokenizer

from phomp import MinimalPair, PhompError, Scorer
from phomp.symbolism import phonemes
from phomp.symbolism.pretraining.batches import PADDING, Rows
from phomp.symbolism.pretraining.settings import PRESETS
from phomp.symbolism.pretraining.text import PASSAGE_CHARACTERS, load_text, passages
from phomp.symbolism.pretraining.train import pretrain

TINY = replace(
    PRESETS["small"],
    layers=1,
    width=32,
    subwords=300,
    dropout=0.1,
    batch_tokens=256,
    steps_between_checkpoints=4,
)


def story(seed, sentences=100):
    choice = random.Random(seed).choice
    return "\n\n".join(
        f"The {choice(['cat', 'dog', 'old hen'])} {choice(['sleeps', 'sings'])} at {choice('123')}."
        for _ in range(sentences)
    )


@pytest.fixture
def book(tmp_path):
    (tmp_path / "book.txt").write_text(story(0))
    return tmp_path / "book.txt"


@pytest.mark.parametrize("unit", ["subword", "character", "phoneme"])
def test_a_model_learns_its_text_and_the_scorer_loads_it(book, tmp_path, unit):
    if unit == "phoneme":
        pytest.importorskip("phonemizer")
    training = pretrain([book], unit, tmp_path / "model", preset=TINY, steps=40)
    assert training.held_out_bits < training.curve[4] / 1.5
    assert f"{training.held_out_bits:.3f}" in (tmp_path / "model" / "README.md").read_text()
    pair = MinimalPair.parse("The old {hen/cat} sings at 2.")
    assert Scorer(tmp_path / "model").explain(pair).word.winner == "control"


def test_held_out_loss_is_what_transformers_gives(book, tmp_path):
    training = pretrain([book], "subword", tmp_path / "model", preset=TINY, steps=8)
    network = AutoModelForCausalLM.from_pretrained(tmp_path / "model")
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "model")
    nats, held_out = 0, load_text([book]).held_out
    for passage in held_out:
        ids = torch.tensor([[0, *tokenizer.encode(passage), 0]])
        nats += network(ids, labels=ids).loss.item() * (ids.numel() - 1)
    characters = sum(len(passage) + 1 for passage in held_out)
    assert training.held_out_bits == pytest.approx(nats / math.log(2) / characters, rel=0.01)


def test_a_stopped_run_ends_with_the_same_bytes_and_no_other_run_takes_its_folder(book, tmp_path):
    def train(name, steps=14, **options):
        return pretrain([book], "subword", tmp_path / name, preset=TINY, steps=steps, **options)

    def stop(message, share):
        if message.startswith("Training for") and share > 0.7:
            raise KeyboardInterrupt

    whole, notes = train("whole"), []
    with pytest.raises(KeyboardInterrupt):
        train("stopped", progress=stop)
    with pytest.raises(PhompError, match="differs in: steps"):
        train("stopped", steps=15)
    assert train("stopped", note=notes.append) == whole
    assert notes[0] == "Going on from step 8."
    assert whole.passes > 2
    files = [
        {f.name: f.read_bytes() for f in (tmp_path / n).iterdir()} for n in ("whole", "stopped")
    ]
    assert files[0] == files[1]


def test_the_command_trains_once_and_overwrites_nothing(run, book, tmp_path):
    command = ["pretrain", book, "--tokenizer", "character", "--steps", 1, "--out"]
    code, out, _ = run(*command, tmp_path / "model")
    assert (code, "bits a character" in out) == (0, True)
    for out, message in [("model", "finished model"), ("", "other files"), ("book.txt", "other")]:
        code, _, error = run(*command, tmp_path / out)
        assert (code, message in error) == (2, True)


@pytest.mark.parametrize(("text", "message"), [("", "no .txt"), ("One line.", "too little")])
def test_too_little_text_is_refused(tmp_path, text, message):
    if text:
        (tmp_path / "short.txt").write_text(text)
    with pytest.raises(PhompError, match=message):
        load_text([tmp_path])


def test_without_phonemizer_the_message_names_the_install_command(run, book, monkeypatch):
    monkeypatch.setattr(phonemes, "find_spec", lambda name: None)
    training = ["pretrain", book, "--tokenizer", "phoneme", "--out", book.parent / "model"]
    for command in (training, ["score", "A {b/c} d", "--model", "tiny-phoneme"]):
        code, _, error = run(*command)
        assert (code, 'pip install ".[phonemes]"' in error) == (2, True)


def test_of_many_books_whole_ones_are_held_out_and_a_copy_counts_once(tmp_path):
    for number in range(20):
        (tmp_path / f"{number}.txt").write_text(f"Book {number}.\n\nEnd {number}.")
        (tmp_path / f"copy{number}.TXT").write_text(f"Book\n{number}.\n\nEnd {number}.", "utf-16")
    (tmp_path / ".drafts").mkdir()
    (tmp_path / ".drafts" / "old.txt").write_text("An older copy.")
    text = load_text([tmp_path])
    number = text.held_out_files[0].removesuffix(".txt")
    assert text.held_out == [f"Book {number}.", f"End {number}."]
    assert len(text.training) == 38
    assert not set(text.training) & set(text.held_out)


@given(st.lists(st.sampled_from(["Mr.", "A", "b.", "c,", " ", "\n", "\n\n", "x" * 99, "語" * 300])))
def test_passages_lose_nothing_and_fit(pieces):
    found = list(passages("".join(pieces)))
    assert "".join("".join(found).split()) == "".join("".join(pieces).split())
    assert all(0 < len(each) <= PASSAGE_CHARACTERS and each == each.strip() for each in found)


def test_a_long_paragraph_is_cut_between_sentences():
    sentence = 'He said, "Mr. Fox is here!" and ran to Mrs. Fox.'
    assert list(passages(f"{sentence}\n" * 8)) == [" ".join([sentence] * n) for n in (5, 3)]


@given(st.lists(st.integers(1, 40), min_size=1, max_size=30), st.integers(1, 20))
def test_a_pass_predicts_every_token_once(lengths, longest):
    tokens = np.arange(1, sum(lengths) + 1)
    rows = Rows(tokens, np.cumsum([0, *lengths[:-1]]), np.array(lengths)).cut(longest)
    predicted = []
    for batch in rows.batches(32, [0]):
        inputs, targets = rows.tensors(batch)
        assert not inputs[:, 0].any()
        assert torch.equal(inputs[:, 1:], targets[:, :-1].clamp(min=0))
        assert (targets != PADDING).sum() == rows.count_targets(batch)
        predicted += targets[targets > 0].tolist()
    assert sorted(predicted) == list(tokens)
