"""The test sets of the speech benchmarks, as emissions."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phomp.core.tables import read_lines
from phomp.speech.corpus import load_corpus
from phomp.speech.error_rates import error_rates
from phomp.speech.evaluation.hearing import hear
from phomp.speech.listener import Listener

FRAMES_A_SECOND = 50
CACHE = Path("build/benchmark-clips")


class Speech(NamedTuple):
    name: str
    labels: tuple[str, ...]
    clips: list[np.ndarray]
    references: list[str]
    lines: tuple[str, ...]
    """Text for its language models, in its alphabet."""

    @property
    def duration_s(self):
        return sum(map(len, self.clips)) / FRAMES_A_SECOND

    def rates(self, texts):
        return error_rates(self.references, texts)


def five_languages(data):
    folder = data / "emissions"
    labels = tuple(json.loads((folder / "labels.json").read_bytes()))
    for file in sorted(folder.glob("*.npz")):
        references, lines = (
            read_lines(file.with_suffix(f".{part}.txt")) for part in ("references", "lm_text")
        )
        arrays = np.load(file)
        clips = [arrays[f"arr_{n}"].astype(np.float32) for n in range(len(references))]
        yield Speech(file.stem, labels, clips, references, tuple(lines))


def english_corpora(data):
    return [load_corpus(path) for path in sorted(data.glob("speech/en_*/manifest.tsv"))]


def english(data, precision="auto"):
    listener = Listener(precision=precision)
    lines = listener.alphabet.clean(read_lines(data / "text/english.txt")).lines
    for corpus in english_corpora(data):
        heard, _ = hear(corpus.clips, listener, CACHE, lambda *_: None, "")
        references = [listener.alphabet.normalize(each.clip.sentence) for each in heard]
        yield Speech(
            corpus.name, listener.labels, [each.log_probs() for each in heard], references, lines
        )
