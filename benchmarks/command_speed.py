"""Seconds for each job as a command, over HTTP and in Python.

Usage: python -m benchmarks.command_speed DATA [SEED]
Columns as in app_speed. Each command is a new process, but finds the caches of the one before.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gradio_client import Client, handle_file

import phomp
from benchmarks.workloads import show, workloads
from tests.browser.serving import serving

GPT2 = "openai-community/gpt2"
COMMANDS = {
    "--help": lambda each, out: ["--help"],
    "score": lambda each, out: ["score", each.pair],
    "generate": lambda each, out: [
        *("generate", "--per-phonestheme", 100 * each.size, "--out", out / "pairs.csv")
    ],
    "benchmark": lambda each, out: ["benchmark", "--pairs", each.pairs, "--out", out],
    "transcribe": lambda each, out: ["transcribe", each.audio, "--out", out],
    "transcribe --text": lambda each, out: ["transcribe", each.audio, "--text", each.text],
    "lm": lambda each, out: ["lm", each.text, "--out", out / "lm.arpa"],
    "corpus": lambda each, out: ["corpus", each.text],
    "evaluate": lambda each, out: ["evaluate", each.corpus, "--out", out],
    "study export": lambda each, out: ["study", "export", "--study", each.study, "--out", out],
    "study results": lambda each, out: ["study", "results", "--study", each.study, "--out", out],
}
ENDPOINTS = {
    "/score": lambda each: [str(each.pair)],
    "/benchmark": lambda each: [GPT2, 2 * each.size],
    "/transcribe": lambda each: [handle_file(each.audio)],
    "/corpus": lambda each: [each.text.read_text()],
}
CALLS = {
    "Scorer.score": lambda each: phomp.Scorer().score(each.pair),
    "run_benchmark": lambda each: phomp.run_benchmark(GPT2, phomp.load_pairs(each.pairs)),
    "Transcriber.transcribe": lambda each: phomp.Transcriber().transcribe(each.audio),
    "NgramModel.train": lambda each: phomp.NgramModel.train(each.text.read_text()),
}


def timed(job, *arguments, **options):
    started = time.perf_counter()
    job(*arguments, **options)
    return time.perf_counter() - started


def command(words):
    line = [sys.executable, "-m", "phomp", *map(str, words)]
    return timed(subprocess.run, line, check=True, capture_output=True)


with tempfile.TemporaryDirectory() as name:
    os.environ["PHOMP_DATA"] = f"{name}/data"
    loads = list(workloads(Path(sys.argv[1]).resolve(), Path(name), int((sys.argv[2:] or [1])[0])))
    for title, words in COMMANDS.items():
        show(
            f"phomp {title}", [command(words(each, Path(name, each.name, title))) for each in loads]
        )
    with serving(Path(name)) as server:
        client = Client(server.url, verbose=False, analytics_enabled=False)
        for title, given in ENDPOINTS.items():
            show(title, [timed(client.predict, *given(each), api_name=title) for each in loads])
    for title, call in CALLS.items():
        show(title, [timed(call, each) for each in loads])
