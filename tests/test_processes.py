"""Two processes under torchrun give what one gives."""

import subprocess
import sys

import pandas as pd

from tests.browser.serving import free_port
from tests.test_evaluate import write_corpus


def both_ways(run, tmp_path, *command):
    assert run(*command, "--out", tmp_path / "one")[0] == 0
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node", 2, "--master-port", free_port()]
    arguments = [*launcher, "-m", "phomp", *command, "--out", tmp_path / "two"]
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def assert_alike(tmp_path, *names):
    for name in names:
        one, two = (pd.read_csv(tmp_path / folder / name) for folder in ("one", "two"))
        pd.testing.assert_frame_equal(one, two, rtol=0, atol=1e-3)


def test_benchmark(run, tmp_path, tiny_causal):
    printed = both_ways(
        run, tmp_path, "benchmark", "--model", tiny_causal("gpt2"), "--per-phonestheme", 2
    )
    assert printed.count("n 86") == 1
    assert (tmp_path / "two/scores-1.sqlite").exists()
    assert_alike(tmp_path, "items.csv", "summary.csv")


def test_evaluate(run, tmp_path, tiny_mms):
    manifest = write_corpus(tmp_path / "tr", ["train"] * 2 + ["dev"] * 5)
    (tmp_path / "tr/6.wav").write_text("broken")
    printed = both_ways(
        run, tmp_path, "evaluate", manifest, "--model", tiny_mms, "--language", "tur"
    )
    assert printed.count("4 clips scored, 1 skipped") == 1
    assert_alike(tmp_path, "utterances.csv", "summary.csv", "skipped.csv")
