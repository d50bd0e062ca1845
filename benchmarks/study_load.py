"""100 simulated participants take the paper's study at once, answering every 2 s.

Usage: python -m benchmarks.study_load
In the second half another visitor has minute-long recordings transcribed, one after another.
"""

import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import soundfile
from gradio_client import Client, handle_file

from phomp.speech.examples import EXAMPLES_FOLDER
from phomp.study.settings import load_settings
from phomp.study.simulate import Crowd
from tests.browser.serving import serving


def transcribe(client, folder, times):
    samples, rate = soundfile.read(EXAMPLES_FOLDER / "noisy.flac")
    noise = np.random.default_rng().normal(0, 1e-3, times * len(samples))  # so that none is cached
    soundfile.write(folder / "clip.wav", np.tile(samples, times) + noise, rate)
    client.predict(handle_file(folder / "clip.wav"), api_name="/transcribe")


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "durable").mkdir()
    (folder / "load.toml").write_text('simulated = true\ndurable_folder = "durable"')
    crowd = Crowd(load_settings(folder / "load.toml"))
    with serving(folder, PHOMP_STUDY=str(folder / "load.toml")) as server:
        client = Client(server.url, verbose=False, analytics_enabled=False)
        transcribe(client, folder, 1)
        taking = threading.Thread(target=crowd.take_study, args=[server.url])
        taking.start()
        while taking.is_alive() and len(crowd.waits_s) < 2200:
            time.sleep(0.1)
        quiet = len(crowd.waits_s)
        while taking.is_alive():
            transcribe(client, folder, 11)

for title, waits in (("alone", crowd.waits_s[:quiet]), ("transcribing", crowd.waits_s[quiet:])):
    median, p95, worst = 1000 * np.percentile(waits, [50, 95, 100])
    print(
        f"{title}: {len(waits)} answers, median {median:.0f}, p95 {p95:.0f}, worst {worst:.0f} ms"
    )
