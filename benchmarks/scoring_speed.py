"""Pairs a second: `Scorer.score` against minicons, both in float32, in one run.

Usage: python benchmarks/scoring_speed.py MODEL --blimp FOLDER [--pairs N]
Needs: pip install --no-deps minicons wonderwords

minicons gets its easiest task (sentence scores only, sorted by length) at its best batch size.
"""

import argparse
import random
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from minicons.scorer import IncrementalLMScorer

import phomp

BATCH_SIZES = (8, 16, 32, 64, 128)


def inputs(count, blimp):
    rng, by_context = random.Random(0), defaultdict(list)
    for pair in phomp.load_pairs():
        by_context[pair.context].append(pair)
    groups = rng.sample(list(by_context.values()), len(by_context))
    grammar = [pair for file in sorted(blimp.glob("*.jsonl")) for pair in phomp.load_pairs(file)]
    story = " ".join(group[0].sentences[0].text for group in groups[:20])
    return {
        "five to a context": [pair for group in groups for pair in group[:5]][:count],
        "shipped, 25 to a context": [pair for group in groups for pair in group][:count],
        "BLiMP": rng.sample(grammar, count),
        "a single pair": groups[0][:1],
        "long, sharing nothing": [phomp.MinimalPair("", "Glim", "Snim", story)],
    }


def timed(job):
    started = time.perf_counter()
    value = job()
    return time.perf_counter() - started, value


def with_minicons(peer, pairs, batch_size):
    texts = [side.text for pair in pairs for side in pair.sentences]
    order = np.argsort([len(ids) for ids in peer.tokenizer(texts).input_ids])
    scores = np.empty(len(texts))
    for start in range(0, len(texts), batch_size):
        batch = order[start : start + batch_size]
        scores[batch] = peer.sequence_score(
            [texts[index] for index in batch], lambda each: each.sum().item(), bos_token=True
        )
    return scores.reshape(-1, 2)


def compare(scorer, peer, pairs, batch_size, rounds=1):
    ours, theirs = [], []
    for _ in range(rounds):
        seconds, table = timed(lambda: scorer.score(pairs))
        ours.append(seconds)
        seconds, expected = timed(lambda: with_minicons(peer, pairs, batch_size))
        theirs.append(seconds)
    gap = np.abs(table[["sentence_control", "sentence_treatment"]].to_numpy() - expected).max()
    return len(pairs) / min(ours), len(pairs) / min(theirs), gap


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--blimp", type=Path, required=True)
    parser.add_argument("--pairs", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=2, help="the quickest counts")
    options = parser.parse_args()

    scorer = phomp.Scorer(options.model)
    peer = IncrementalLMScorer(options.model, "cpu", dtype=torch.float32)
    assert peer.model.dtype == torch.float32
    sets = inputs(options.pairs, options.blimp)
    compare(scorer, peer, sets["a single pair"], 2)  # warm up
    trial = sets["five to a context"][: BATCH_SIZES[-1] // 2]
    sizes = [size for size in BATCH_SIZES if size < 4 * len(trial)]
    seconds = {size: timed(lambda n=size: with_minicons(peer, trial, n))[0] for size in sizes}
    best = min(seconds, key=seconds.get)
    print(f"{options.model}, {torch.get_num_threads()} threads; minicons is best at batch {best}")
    for name, pairs in sets.items():
        ours, theirs, gap = compare(scorer, peer, pairs, best, options.rounds)
        speeds = f"phomp {ours:6.1f}/s  minicons {theirs:5.1f}/s  {ours / theirs:.2f}x"
        print(f"{name:26}{speeds}  largest gap {gap:.0e} nats", flush=True)


if __name__ == "__main__":
    main()
