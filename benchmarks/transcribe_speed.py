"""From files to all transcripts: phomp against a plain transformers and pyctcdecode script.

Usage: python -m benchmarks.transcribe_speed DATA [EVERY]
Takes every EVERYth English clip (5 by default). Both have their models loaded and the same text;
phomp gives open-vocab too. ONEDNN_MAX_CPU_ISA=AVX2 holds back its float32, as older processors do.
"""

import sys
import tempfile
import time
from pathlib import Path

import librosa
import pyctcdecode
import torch
import transformers

import phomp
from benchmarks.speech_sets import english_corpora
from phomp.speech.options import DEFAULT_MODEL

data, every = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 5
paths = [clip.path for corpus in english_corpora(data) for clip in corpus.clips[::every]]
own = {
    precision: phomp.Transcriber(text=data / "text/english.txt", precision=precision)
    for precision in ("auto", "float32")
}

processor = transformers.AutoProcessor.from_pretrained(DEFAULT_MODEL)
network = transformers.AutoModelForCTC.from_pretrained(DEFAULT_MODEL)
labels = processor.tokenizer.convert_ids_to_tokens(range(network.config.vocab_size))
decoders = [pyctcdecode.build_ctcdecoder(labels)]
with tempfile.TemporaryDirectory() as folder:
    for name in ("2-gram", "5-gram"):
        own["auto"].lineup.models[name].save(file := f"{folder}/{name}.arpa")
        decoders.append(pyctcdecode.build_ctcdecoder(labels, file, alpha=0.2, beta=0))


@torch.inference_mode()
def plain(path):
    samples, rate = librosa.load(path, sr=16_000)
    logits = network(**processor(samples, sampling_rate=rate, return_tensors="pt")).logits[0]
    return [
        processor.decode(logits.argmax(1)),
        *(each.decode(logits.numpy(), 50) for each in decoders),
    ]


jobs = {"plain script": plain, **{f"phomp, {name}": each.transcribe for name, each in own.items()}}
seconds = dict.fromkeys(jobs, 0.0)
for job in jobs.values():  # librosa compiles on first use
    job(paths[0]), job(paths[-1])
for path in paths[1:-1]:
    for name, job in jobs.items():
        started = time.perf_counter()
        job(path)
        seconds[name] += time.perf_counter() - started
duration_s = sum(librosa.get_duration(path=path) for path in paths[1:-1])
for name, spent in seconds.items():
    print(
        f"{name:15}{duration_s / spent:5.1f}× real time  "
        f"{seconds['plain script'] / spent:.2f}× the plain script"
    )
