"""Two processes under torchrun or accelerate give what one gives."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from tests.browser.serving import free_port
from tests.test_evaluate import write_corpus
from tests.test_pretrain import story

TORCHRUN = "torch.distributed.run --nproc-per-node 2 --master-port"
# accelerate starts several processes only in this mode, which needs no GPU.
ACCELERATE = "accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port"


def both_ways(run, tmp_path, launcher, *command):
    assert run(*command, "--out", tmp_path / "one")[0] == 0
    started = ["-m", *launcher.split(), free_port(), "-m", "phomp"]
    arguments = [*started, *command, "--out", tmp_path / "two"]
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def assert_alike(tmp_path, *names):
    for name in names:
        one, two = (pd.read_csv(tmp_path / folder / name) for folder in ("one", "two"))
        pd.testing.assert_frame_equal(one, two, rtol=0, atol=1e-3)


def test_benchmark(run, tmp_path, tiny_causal):
    printed = both_ways(
        run,
        tmp_path,
        ACCELERATE,
        "benchmark",
        "--model",
        tiny_causal("gpt2"),
        "--per-phonestheme",
        2,
    )
    assert printed.count("n 86") == 1
    assert (tmp_path / "two/scores-1.sqlite").exists()
    assert_alike(tmp_path, "items.csv", "summary.csv")


def test_evaluate(run, tmp_path, tiny_mms):
    manifest = write_corpus(tmp_path / "tr", ["train"] * 2 + ["dev"] * 5)
    (tmp_path / "tr/6.wav").write_text("broken")
    printed = both_ways(
        run, tmp_path, TORCHRUN, "evaluate", manifest, "--model", tiny_mms, "--language", "tur"
    )
    assert printed.count("4 clips scored, 1 skipped") == 1
    assert_alike(tmp_path, "utterances.csv", "summary.csv", "skipped.csv")


def test_pretrain(run, tmp_path):
    (book := tmp_path / "book.txt").write_text(story(0))
    printed = both_ways(
        run, tmp_path, TORCHRUN, "pretrain", book, "--tokenizer", "character", "--steps", 3
    )
    assert printed.count("bits a character") == 1
    one, two = (json.loads((tmp_path / n / "training.json").read_bytes()) for n in ("one", "two"))
    assert one["held_out_bits"] == pytest.approx(two["held_out_bits"], abs=0.05)
