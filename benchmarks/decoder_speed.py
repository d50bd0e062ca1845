"""Speed and errors of three decoders with the same 5-gram: one thread, width 50, α = 0.2, β = 0.

Usage: python -m benchmarks.decoder_speed DATA
Needs: pip install ctc-beam-decoder
"""

import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import ctc_beam_decoder
import numpy as np
import pyctcdecode

import phomp
from benchmarks.speech_sets import english, five_languages


@cache
def decoders(labels, lines):
    lm = phomp.NgramModel.train(lines, order=5)
    own = phomp.Decoder(labels, lm, beam_width=50, alpha=0.2, beta=0)
    with tempfile.TemporaryDirectory() as folder:
        lm.save(file := f"{folder}/lm.arpa")
        peers = [
            each.build_ctcdecoder(list(labels), file, alpha=0.2, beta=0)
            for each in (ctc_beam_decoder, pyctcdecode)
        ]
    return {
        "phomp": lambda clip: own.decode(clip).text,
        "ctc-beam-decoder": lambda clip: peers[0].decode(clip, beam_width=50),
        "pyctcdecode": lambda clip: peers[1].decode(clip, beam_width=50),
    }


def compare(title, sets):
    seconds, rates = {}, {}
    for speech in sets:
        # The peers take one blank, so nobody gets the other special tokens.
        kept = [column for column, label in enumerate(speech.labels) if label or not column]
        clips = [np.ascontiguousarray(clip[:, kept]) for clip in speech.clips]
        for name, decode in decoders(tuple(speech.labels[c] for c in kept), speech.lines).items():
            decode(clips[0])
            started = time.perf_counter()
            texts = list(map(decode, clips))
            seconds[name] = seconds.get(name, 0) + time.perf_counter() - started
            rates.setdefault(name, []).append(speech.rates(texts))
    for name, spent in seconds.items():
        speed, (wer, cer) = (
            sum(each.duration_s for each in sets) / spent,
            np.mean(rates[name], axis=0),
        )
        print(
            f"{title:15}{name:17}{speed:7,.0f}× real time  "
            f"phomp is {spent / seconds['phomp']:4.1f}×  WER {wer:.2f}  CER {cer:.2f}"
        )


compare("English", list(english(Path(sys.argv[1]))))
compare("Five languages", list(five_languages(Path(sys.argv[1]))))
