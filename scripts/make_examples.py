"""Synthesise the example clips that assets/examples/examples.tsv describes.

Needs: pip install piper-tts huggingface_hub soundfile scipy
"""

import csv
from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig
from scipy.signal import lfilter, resample_poly

FOLDER = Path(__file__).parents[1] / "assets" / "examples"
SAMPLE_RATE = 16_000


def speak(voice_name: str, sentence: str, speed: float) -> np.ndarray:
    locale, speaker, quality = voice_name.split("-")
    file = f"en/{locale}/{speaker}/{quality}/{voice_name}.onnx"
    hf_hub_download("rhasspy/piper-voices", f"{file}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", file))
    # With no random variation, each run gives the same clip.
    config = SynthesisConfig(length_scale=1 / speed, noise_scale=0, noise_w_scale=0)
    samples = np.concatenate(
        [part.audio_float_array for part in voice.synthesize(sentence, config)]
    )
    return np.pad(resample_poly(samples, SAMPLE_RATE, voice.config.sample_rate), SAMPLE_RATE // 4)


def with_noise(samples: np.ndarray, snr_db: float) -> np.ndarray:
    rumble = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=len(samples)))
    return samples + rumble * samples.std() / rumble.std() / 10 ** (snr_db / 20)


def main() -> None:
    with (FOLDER / "examples.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            samples = speak(row["voice"], row["sentence"], float(row["speed"]))
            samples = with_noise(samples, float(row["snr_db"]))
            soundfile.write(
                FOLDER / row["path"], 0.8 * samples / np.abs(samples).max(), SAMPLE_RATE
            )


if __name__ == "__main__":
    main()
