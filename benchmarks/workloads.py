"""Inputs for timing every feature: two of the usual size, and one ten times as large."""

import random
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

import phomp
from benchmarks.speech_sets import english_corpora
from phomp.core.tables import read_lines, write_table
from phomp.speech.corpus import read_clips
from phomp.study.records import Answer
from phomp.study.running import Study
from phomp.study.settings import Settings
from phomp.symbolism.pair_files import save_pairs

SIZES = {"first": 1, "warm": 1, "tenfold": 10}
RATE = 16_000


class Workload(NamedTuple):
    name: str
    size: int
    pair: phomp.MinimalPair
    """One sentence."""
    pairs: Path
    """Two for each phonestheme, of a newly generated set."""
    audio: Path
    """Ten seconds."""
    text: Path
    """30,000 words."""
    corpus: Path
    """22 clips."""
    study: Path
    """The file of a study that 30 simulated participants have taken."""


def workloads(data, folder, seed):
    """The studies are stored under `PHOMP_DATA`."""
    rng = random.Random(seed)
    clips = [clip for corpus in english_corpora(data) for clip in corpus.clips]
    books = sorted((data / "text/children").glob("*.txt"))
    rng.shuffle(clips), rng.shuffle(books)
    words = (word for book in books for line in read_lines(book) for word in line.split())
    unheard = iter(clips)
    for number, (name, size) in enumerate(SIZES.items(), 1):
        (here := folder / name).mkdir()
        pairs = phomp.generate_pairs(seed=100 * seed + number, per_phonestheme=2 * size)
        save_pairs(pairs, here / "pairs.csv")
        pair = rng.choice(pairs)
        earlier = " ".join(each.sentences[0].text for each in rng.sample(pairs, size - 1))
        pair = phomp.MinimalPair.parse(f"{earlier} {pair}")

        sounds = [samples for _, samples in read_clips(rng.sample(clips, 6 * size), RATE)]
        soundfile.write(here / "talk.wav", np.resize(np.hstack(sounds), 10 * size * RATE), RATE)
        lines = (" ".join(islice(words, 15)) for _ in range(2000 * size))
        (here / "text.txt").write_text("\n".join(lines))
        rows = [(clip.path, clip.sentence, "test") for clip in islice(unheard, 22 * size)]
        write_table(here / "corpus.csv", ["path", "sentence", "split"], rows)
        (here / "study.toml").write_text(
            f'name = "{name}"\nsimulated = true\nmax_participants = 300'
        )
        _take_part(Study(Settings(name=name, simulated=True, max_participants=300)), 30 * size, rng)
        files = ("pairs.csv", "talk.wav", "text.txt", "corpus.csv", "study.toml")
        yield Workload(name, size, pair, *(here / file for file in files))


def _take_part(study, people, rng):
    for person in range(people):
        visitor = study.identify({"id": f"simulated-{person}"}, "browser")
        joined = study.join(visitor)
        answers = [
            Answer(number=number, side=_side(trial, rng), rt_ms=2500, input="key")
            for number, trial in enumerate(joined.trials)
        ]
        study.record(visitor, joined.id, answers, "English")


def _side(trial, rng):
    return rng.choice("ab") if trial.kind == "trial" else trial.control_side


def show(title, seconds):
    print(f"{title:34}" + "".join(f"{each:9.2f}" for each in seconds), flush=True)
