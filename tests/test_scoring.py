import gc
import json
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from phomp import MinimalPair, PhompError, Scorer, load_pairs
from phomp.core.threads import side_by_side
from phomp.symbolism.pairs import EXAMPLE
from phomp.symbolism.prefix_tree import pack
from phomp.symbolism.scoring import explain_with_each

AWKWARD = [
    EXAMPLE,
    "{Glim/Snim} shone.",
    "It ended in a {glim/snim}",
    "He said “{glim/snim}”, twice.",
    "The 🌙 {naïve glim/雪} shone 🌙",
    "It was " + "very " * 90 + "{glim/snim} indeed.",
]


def plain_scores(model, pairs):
    """One sentence at a time through unchanged transformers, with the parts tokenised apart."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)

    def scores(sentence):
        left, word, right = (tokenizer.encode(part, add_special_tokens=False) for part in sentence)
        ids = torch.tensor([tokenizer.bos_token_id, *left, *word, *right])
        with torch.no_grad():
            each = network(ids[None]).logits[0, :-1].log_softmax(1).gather(1, ids[1:, None])
        start, end = len(left), len(left) + len(word)
        return [each.sum().item(), each[start:end].sum().item(), each[end:].sum().item()]

    return np.array([np.transpose([*map(scores, pair.sentences)]).ravel() for pair in pairs])


def check_against_plain(model, sampled):
    pairs = [*map(MinimalPair.parse, AWKWARD), *sampled, MinimalPair.parse(EXAMPLE)]
    scorer, expected = Scorer(model), plain_scores(model, pairs)
    np.testing.assert_allclose(scorer.score(pairs), expected, atol=1e-3)
    np.testing.assert_allclose(scorer.score(pairs[:1]), expected[:1], atol=1e-3)


@pytest.mark.parametrize("model", ["distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M"])
def test_real_models_score_as_a_plain_pass_does(model):
    Scorer(model)
    check_against_plain(model, load_pairs()[:81:40])


@pytest.mark.parametrize(
    ("kind", "uses_tree"),
    [(kind, True) for kind in ("gpt2", "gpt_neox", "llama", "qwen2", "qwen3")]
    + [(kind, False) for kind in ("bloom", "gpt_bigcode", "mistral")],
)
def test_each_architecture_scores_as_a_plain_pass_does(tiny_causal, kind, uses_tree):
    check_against_plain(tiny_causal(kind), load_pairs()[:400:4])
    assert Scorer(tiny_causal(kind))._model.uses_tree == uses_tree


def test_tokens_spell_the_sentence_and_add_up_to_its_scores(tiny_causal):
    scorer = Scorer(tiny_causal("gpt2"))
    for pair in map(MinimalPair.parse, AWKWARD):
        read, row = scorer.explain(pair), scorer.score([pair]).iloc[0]
        assert "".join(token.text for token in read.control) == pair.sentences[0].text
        assert read.gloss.treatment == pytest.approx(row.gloss_treatment, abs=1e-4)
        assert read.sentence.margin == pytest.approx(read.word.margin + read.gloss.margin, abs=1e-3)


def test_a_token_that_spans_a_boundary_counts_with_the_word():
    read = Scorer("distilbert/distilgpt2").explain(MinimalPair.parse("The un{happ/luck}y cat"))
    parts = [(token.text, token.part) for token in read.control]
    assert parts == [("The", "left"), (" unhappy", "word"), (" cat", "right")]


@given(st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=45), min_size=1, max_size=12))
def test_a_node_of_the_tree_sees_its_own_prefix_and_nothing_else(rows):
    sequences, covered = [tuple(row) for row in rows], set()
    for tree in pack(sequences, nodes=100):
        keys, mask = tree.blocks(torch.device("cpu"))
        for sequence, path in tree.paths.items():
            covered.add(sequence)
            assert tuple(tree.tokens[node] for node in path) == sequence[:-1]
            block, row = divmod(path[-1], mask.shape[2])
            assert sorted(keys[block][mask[block, 0, row] == 0].tolist()) == path
    assert covered == set(sequences)


def test_no_pairs_give_an_empty_table(tiny_causal):
    assert Scorer(tiny_causal("gpt2")).score([]).shape == (0, 6)


def test_text_past_the_context_is_refused(tiny_causal):
    with pytest.raises(PhompError, match="reads 255 at most"):
        Scorer(tiny_causal("gpt2")).score([MinimalPair.parse("so " * 300 + "{a/b} c")])


def test_a_model_that_reads_both_ways_is_refused(tiny_causal):
    with pytest.raises(PhompError, match="reads both ways"):
        Scorer(tiny_causal("bert"))


def test_a_models_own_code_is_never_run(tiny_causal, tmp_path):
    folder = Path(shutil.copytree(tiny_causal("gpt2"), tmp_path / "model"))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(PhompError, match="never runs"):
        Scorer(folder)
    assert not (tmp_path / "ran").exists()


def test_the_cache_keeps_within_its_budget(tiny_causal, monkeypatch):
    first = Scorer(tiny_causal("gpt2"))._model
    assert Scorer(tiny_causal("gpt2"))._model is first
    monkeypatch.setenv("PHOMP_MODEL_CACHE_GB", "0.0001")
    Scorer(tiny_causal("opt"))
    assert Scorer(tiny_causal("gpt2"))._model is first  # still in use here, so not loaded twice
    dropped = weakref.ref(first)
    del first
    gc.collect()
    assert dropped() is None


def test_models_side_by_side_read_as_they_do_alone(tiny_causal):
    pair, threads = MinimalPair.parse("The {glim/snim} shone."), torch.get_num_threads()
    models = [
        "tiny-character",
        "no such/model",
        "tiny-subword",
        tiny_causal("gpt2"),
        "tiny-phoneme",
    ]
    for name, found in zip(models, explain_with_each(pair, models), strict=True):
        if " " in name:
            assert "neither a folder nor a model" in str(found)
        else:
            alone = Scorer(name).explain(pair)
            assert (found.model, found.gloss.margin) == (
                name,
                pytest.approx(alone.gloss.margin, abs=1e-4),
            )
    assert side_by_side([torch.get_num_threads] * 3, [1] * 3) == [max(threads // 2, 1)] * 3
    assert ThreadPoolExecutor().submit(torch.get_num_threads).result() == threads
