"""Visitors in Chromium use every tab of a hosted app. Each must see only its own data.

Usage: python -m benchmarks.many_visitors [VISITORS [STEP...]]
"""

import re
import shutil
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import psutil
import soundfile
from playwright.sync_api import expect, sync_playwright

from phomp.speech.examples import EXAMPLES_FOLDER
from phomp.speech.language_models import ENGLISH_TEXT
from tests.browser.serving import serving
from tests.browser.test_speech_tab import upload

WAIT_MS = 300_000
# An idle Gradio page runs a timer at every frame, and an open tally redraws it every 2 s. Thirty
# would take the server's cores, so each waits as a tab in the background does.
SLOW_WHILE_WAITING = """{
  const quick = requestAnimationFrame;
  requestAnimationFrame = (draw) => window.isWaiting ? setTimeout(draw, 1000, 0) : quick(draw);
  const state = () => window.isWaiting ? "hidden" : "visible";
  Object.defineProperty(document, "visibilityState", { get: state });
}"""
expect.set_options(timeout=WAIT_MS)
count = int(sys.argv[1]) if sys.argv[1:] else 30
words = [f"zq{ascii_lowercase[n // 26]}{ascii_lowercase[n % 26]}x" for n in range(count)]


def unfold(page, title):
    page.get_by_role("button", name=title).dispatch_event("click")  # even as the page moves
    page.wait_for_timeout(1000)  # a control that is still mounting resets itself


def score(page, word):
    page.fill("#pair-input textarea", f"The {{{word}/snim}} shone.")
    if word in words[::10]:
        unfold(page, "Models")
        page.get_by_label("Pythia-1B").check()
        return "#pair-score", "#pair-results", f"Pythia-1B.*{word}"
    return "#pair-score", "#pair-results", word


def transcribe(page, word):
    """A recording and a text of 20,000 words, both of its own."""
    samples, rate = soundfile.read(EXAMPLES_FOLDER / "noisy.flac")
    seconds = 20 + words.index(word)
    soundfile.write(folder / f"{word}.wav", np.resize(samples, seconds * rate), rate)
    # The note names a word with a digit as dropped.
    (folder / f"{word}.txt").write_text(f"{word}1 " * 9 + ENGLISH_TEXT.read_text())
    page.get_by_role("tab", name="Speech").click()
    upload(page, "speech-audio", folder / f"{word}.wav")
    unfold(page, "Your own text")
    upload(page, "speech-text-file", folder / f"{word}.txt")
    return "#speech-run", "#speech-note", rf"^(?=.*\b{seconds}\.0 s)(?=.*{word})"


def answer(page, word):
    page.get_by_role("tab", name="A/B trials").click()
    expect(page.locator(".choice").first).to_be_visible()
    return ".choice", "#trial", "Next"


def benchmark(page, word):
    (folder / f"{word}.csv").write_text(f"pair\nThe {{{word}/snim}} shone.\nA {{{word}/b}} fell.")
    page.get_by_role("tab", name="Research").click()
    expect(page.locator("#benchmark-means")).to_contain_text("GPT-2")
    unfold(page, "Run another model")
    upload(page, "benchmark-pairs", folder / f"{word}.csv")
    return "#benchmark-run", "#benchmark-items", word


def measure(page, word):
    page.get_by_role("tab", name="Language lab").click()
    unfold(page, "Measure your own")
    upload(page, "sparsity-files", folder / f"{word}.txt")
    return "#sparsity-run", "#sparsity-own", word


@contextmanager
def awake(page):
    page.evaluate("window.isWaiting = false")
    yield
    page.evaluate("window.isWaiting = true")
    page.request_gc()  # or the browser fills the memory


def watch(process, sizes):
    while process.is_running():
        sizes.append(process.memory_info().rss)
        time.sleep(0.2)


with (
    tempfile.TemporaryDirectory() as name,
    serving(folder := Path(name), SPACE_ID="someone/phomp") as server,
    sync_playwright() as own,
):
    sizes = []
    watched = [psutil.Process(server.process.pid), sizes]
    threading.Thread(target=watch, args=watched, daemon=True).start()
    browser = own.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--enable-low-end-device-mode"]
    )
    pages = [browser.new_page(viewport={"width": 700, "height": 400}) for _ in words]
    for page in pages:
        page.set_default_timeout(WAIT_MS)
        page.add_init_script(SLOW_WHILE_WAITING)
        page.goto(server.url)
        with awake(page):
            page.add_style_tag(content=".wrap.full { display: none !important; }")
            page.wait_for_selector("#pair-score")
    for job in (score, transcribe, benchmark, measure, answer):
        if sys.argv[2:] and job.__name__ not in sys.argv[2:]:
            continue
        prepared = []
        for page, word in zip(pages, words, strict=True):
            with awake(page):
                prepared.append(job(page, word))
        started = time.monotonic()
        for page, (button, *_) in zip(pages, prepared, strict=True):
            page.locator(button).first.dispatch_event("click")
        for page, word, (_, where, text) in zip(pages, words, prepared, strict=True):
            with awake(page):
                expect(page.locator(where)).to_contain_text(re.compile(text, re.I | re.S))
            seen = set(re.findall("zq..x", page.text_content("body").lower()))
            assert seen <= {word}, (word, seen)
        waited = time.monotonic() - started
        print(
            f"{job.__name__}: {count} at once in {waited:.0f} s, none saw another's words;", end=" "
        )
        print(f"{max(sizes) / 1e9:.1f} GB at most", flush=True)
