"""From a click or a slider's move to the new result, in Chromium, once the models are warm.

Usage: python -m benchmarks.app_speed
"""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from playwright.sync_api import sync_playwright

import phomp
from phomp.speech.examples import EXAMPLES_FOLDER
from tests.browser.serving import serving
from tests.browser.test_speech_tab import upload

# Timed inside the page, up to the frame that shows the change.
TIMED = """async ([act, where, expected]) => {
  const started = performance.now();
  new Function(act)();
  while (!document.querySelector(where)?.textContent.includes(expected)) {
    await new Promise(requestAnimationFrame);
  }
  return performance.now() - started;
}"""
MOVE = """const box = document.querySelector("#speech-alpha input[type=range]");
box.value = %s; box.dispatchEvent(new Event("input", { bubbles: true }));"""
CLICK = "document.querySelector('#%s').click()"


def report(title, page, actions):
    times = []
    for action in actions:
        page.wait_for_timeout(1200)
        times.append(page.evaluate(TIMED, action))
    first, *warm = times
    print(
        f"{title:28} first {first:6.0f}, median {np.median(warm):4.0f}, worst {max(warm):4.0f} ms"
    )


def pairs(page):
    for pair in phomp.load_pairs()[::4001]:
        page.fill("#pair-input textarea", str(pair))
        yield CLICK % "pair-score", "#pair-results", pair.control


def transcribe(page, folder, seconds):
    samples, rate = soundfile.read(EXAMPLES_FOLDER / "noisy.flac")
    soundfile.write(folder / f"{seconds}.wav", np.resize(samples, seconds * rate), rate)
    upload(page, "speech-audio", folder / f"{seconds}.wav")
    page.wait_for_timeout(1500)
    waited = page.evaluate(TIMED, [CLICK % "speech-run", "#speech-note", f"{seconds}.0 s"])
    print(f"{f'Transcribing {seconds} s':28} {waited:.0f} ms")


with tempfile.TemporaryDirectory() as name, serving(Path(name)) as server, sync_playwright() as own:
    page = own.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.goto(server.url)
    time.sleep(10)  # a visitor reads the page
    report("A pair, the default models", page, pairs(page))
    page.get_by_role("tab", name="Speech").click()
    page.get_by_role("button", name="Search settings").click()
    for seconds in (5, 10, 100):
        transcribe(page, Path(name), seconds)
        moves = [(MOVE % (n / 10), "#speech-why", f"+ {n / 10} ×") for n in (3, 5, 9, 4, 6, 7, 2)]
        report(f"A slider, {seconds} s of speech", page, moves)
        page.locator("#speech-audio").get_by_label("Clear", exact=True).click()
