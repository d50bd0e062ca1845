"""Visitors in Chromium use every tab of a hosted app. Each must see only what it typed.

Usage: python -m benchmarks.many_visitors [VISITORS]
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path
from string import ascii_lowercase

import psutil
from playwright.sync_api import expect, sync_playwright

from tests.browser.serving import serving

expect.set_options(timeout=300_000)
count = int(sys.argv[1]) if sys.argv[1:] else 30
words = [f"zq{ascii_lowercase[n // 26]}{ascii_lowercase[n % 26]}x" for n in range(count)]


def score(page, word):
    page.fill("#pair-input textarea", f"The {{{word}/snim}} shone.")
    page.click("#pair-score")
    return "#pair-results", word


def transcribe(page, word):
    page.get_by_role("tab", name="Speech").click()
    page.get_by_role("button", name="Your own text").click()
    page.fill("#speech-text textarea", f"Remember the {word}1 umbrella.")  # named as dropped
    page.get_by_role("button", name="Noisy speech").click()
    return "#speech-note", word


def answer(page, word):
    page.get_by_role("tab", name="A/B trials").click()
    page.locator(".choice").first.click()
    return ".feedback", ""


def benchmark(page, word):
    page.get_by_role("tab", name="Research").click()
    return "#benchmark-means", "GPT-2"


with (
    tempfile.TemporaryDirectory() as name,
    serving(Path(name), SPACE_ID="someone/phomp") as server,
    sync_playwright() as own,
):
    browser = own.chromium.launch(executable_path=shutil.which("chromium"))
    pages, peak = [browser.new_page() for _ in words], 0
    for page in pages:
        page.set_default_timeout(300_000)
        page.goto(server.url)
    for job in (score, transcribe, answer, benchmark):
        awaited = [job(page, word) for page, word in zip(pages, words, strict=True)]
        for page, word, (where, text) in zip(pages, words, awaited, strict=True):
            expect(page.locator(where)).to_contain_text(text, ignore_case=True)
            seen = set(re.findall("zq..x", page.text_content("body").lower()))
            assert seen <= {word}, (word, seen)
            peak = max(peak, psutil.Process(server.process.pid).memory_info().rss)
        print(
            f"{job.__name__}: {count} saw only their own words; {peak / 1e9:.1f} GB at most",
            flush=True,
        )
