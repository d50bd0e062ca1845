"""Set models from `phomp pretrain` against 5-grams of the same text, on its held-out part.

Usage: python benchmarks/tokenizer_baselines.py TEXT MODEL...
"""

import math
import sys

from phomp import NgramModel
from phomp.core.checkpoints import locate
from phomp.symbolism.phonemes import SEPARATOR, pronounce
from phomp.symbolism.pretraining.record import RECORD_FILE
from phomp.symbolism.pretraining.settings import counted_unit
from phomp.symbolism.pretraining.text import load_text


def as_phonemes(passage: str) -> str:
    """Phonemes, gaps and marks as the words of an n-gram model."""
    return pronounce(passage).replace(" ", "<gap>").replace(SEPARATOR, " ")


def five_gram_bits(training: list[str], held_out: list[str], unit: str) -> float:
    """Each passage is read alone and its end counts, as for the GPT-2s."""
    if unit == "phoneme":
        model = NgramModel.train(map(as_phonemes, training), order=5)
        held_out = list(map(as_phonemes, held_out))
        count = sum(len(passage.split()) + 1 for passage in held_out)
    else:
        model = NgramModel.train(training, order=5, unit="char")
        count = sum(len(passage) + 1 for passage in held_out)
    return -sum(map(model.score, held_out)) / math.log10(2) / count


path, *names = sys.argv[1:]
baselines = {}
for name in names:
    record = locate(name).settings(RECORD_FILE)
    plan, unit = record["plan"], counted_unit(record["plan"]["tokenizer"])
    text = load_text([path], plan["seed"])
    if text.fingerprint != plan["text"]:
        sys.exit(f"{name} was trained on another text.")
    if (key := (plan["text"], unit)) not in baselines:
        baselines[key] = five_gram_bits(text.training, text.held_out, unit)
    print(f"{name}: {record['held_out_bits']:.3f} bits a {unit}; 5-gram: {baselines[key]:.3f}")
