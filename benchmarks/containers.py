"""How far a clip's words change with its container, rate and channels.

Usage: python -m benchmarks.containers DATA
Each figure is the 5-gram's WER in percent: against the original's transcript, and the reference.
"""

import sys
import tempfile
from pathlib import Path

import av
import numpy as np
import soundfile
from scipy.signal import resample_poly

from phomp import Transcriber
from phomp.speech.audio import read_audio
from phomp.speech.corpus import load_corpus
from phomp.speech.error_rates import error_rates

# The file's name, its codec, its rate, and each channel's gain.
FORMS = {
    "WAV, 44.1 kHz stereo": ("a.wav", "pcm_s16le", 44_100, (1, 1)),
    "WAV, 96 kHz 24-bit, one channel of two": ("a.wav", "pcm_s24le", 96_000, (0, 1)),
    "FLAC, 48 kHz, channels out of phase": ("a.flac", "flac", 48_000, (1, -1)),
    "MP3, 44.1 kHz stereo": ("a.mp3", "mp3", 44_100, (1, 1)),
    "AAC in MP4, 48 kHz": ("a.mp4", "aac", 48_000, (1,)),
    "Opus in WebM": ("a.webm", "libopus", 48_000, (1,)),
    "WAV, 22.05 kHz": ("a.wav", "pcm_s16le", 22_050, (1,)),
    "Telephone: WAV, 8 kHz µ-law": ("a.wav", "pcm_mulaw", 8_000, (1,)),
}


def encode(samples, folder, name, codec, rate, gains):
    layout = "stereo" if len(gains) == 2 else "mono"
    channels = np.outer(gains, resample_poly(samples, rate, 16_000)).astype(np.float32)
    if codec == "mp3":  # PyAV's encoder fails to flush some of these
        soundfile.write(folder / name, channels.T, rate)
        return folder / name
    frame = av.AudioFrame.from_ndarray(channels, "fltp", layout)
    frame.sample_rate = rate
    with av.open(str(folder / name), "w") as container:
        stream = container.add_stream(codec, rate, layout=layout, bit_rate=64_000 * len(gains))
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return folder / name


transcriber = Transcriber()
clips = load_corpus(Path(sys.argv[1], "speech/en_librispeech/manifest.tsv")).clips[::2]
references = [transcriber.listener.alphabet.normalize(clip.sentence) for clip in clips]
originals = [transcriber.transcribe(clip.path)["5-gram"].text for clip in clips]
print(f"{'The originals':42}{0:6.1f}{error_rates(references, originals)[0]:6.1f}")
with tempfile.TemporaryDirectory() as name:
    for title, form in FORMS.items():
        files = (encode(read_audio(clip.path, 16_000), Path(name), *form) for clip in clips)
        texts = [transcriber.transcribe(file)["5-gram"].text for file in files]
        changed, wrong = (error_rates(truth, texts)[0] for truth in (originals, references))
        print(f"{title:42}{changed:6.1f}{wrong:6.1f}", flush=True)
