"""Seconds from each action in Chromium to the frame that shows its result.

Usage: python -m benchmarks.app_speed DATA [SEED]
Columns: the first use on a new server, another input of the usual size, and one ten times as large.
ONLY=pairs|trials|speech|benchmark|lab in the environment times those parts alone.
"""

import os
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

import phomp
from benchmarks.workloads import show, workloads
from tests.browser.serving import SECRET, serving
from tests.browser.test_speech_tab import upload

# Timed inside the page, until an element that matches is new and holds the expected text.
# Looking at every frame would itself take time from the server.
TIMED = """([act, where, expected]) => new Promise((resolve, reject) => {
  const text = () => document.querySelector(where)?.textContent, old = text();
  const watch = new MutationObserver(() => {
    if (!text()?.includes(expected) || (text() === old && old)) return;
    watch.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - started) / 1000)));
  });
  watch.observe(document.body, { subtree: true, childList: true, characterData: true });
  setTimeout(reject, 300000, new Error(`No ${expected} in ${where}`));
  const started = performance.now();
  new Function(act)();
})"""
MOVE = """const box = document.querySelector("#speech-alpha input[type=range]");
box.value = %s; box.dispatchEvent(new Event("input", { bubbles: true }));"""
READING_S = 10
IDLE_PERCENT = 25


def timed(page, act, where, expected=""):
    page.wait_for_timeout(1200)  # the last action's figures are drawn by then
    return page.evaluate(TIMED, [act, where, expected])


def click(selector):
    return f"document.querySelector({selector!r}).click()"


def tab(name):
    return (
        f"[...document.querySelectorAll('[role=tab]')].find(t => t.textContent == '{name}').click()"
    )


def replace_file(page, where, file):
    if (clear := page.locator(f"#{where}").get_by_label("Clear", exact=True)).count():
        clear.click()
    upload(page, where, file)


def spread(title, seconds):
    median, worst = 1000 * np.percentile(seconds, [50, 100])
    print(f"{title}: median {median:.0f} ms, worst {worst:.0f} ms, of {len(seconds)}", flush=True)


def pairs(page, loads):
    def score(pair):
        page.fill("#pair-input textarea", str(pair))
        return timed(page, click("#pair-score"), "#pair-results table", pair.control)

    show("A pair, six models", [score(each.pair) for each in loads])
    while psutil.cpu_percent(2) > IDLE_PERCENT:  # the server is still preparing the other tabs
        pass
    spread("  warm pairs", [score(pair) for pair in phomp.load_pairs(loads[-1].pairs)[::43]])


def trials(page, loads):
    show("Opening A/B trials", [timed(page, tab("A/B trials"), ".choice")])
    seconds = []
    for _ in range(2):
        seconds.append(timed(page, click(".choice"), ".feedback"))
        page.click(".next")
    show("An answer", seconds)


def speech(page, loads):
    page.get_by_role("tab", name="Speech").click()
    page.get_by_role("button", name="Search settings").click()
    rows, moves = [], {}
    for each in loads:
        replace_file(page, "speech-audio", each.audio)
        heard = timed(page, click("#speech-run"), "#speech-note", f"{10 * each.size}.0 s")
        moves[each.name] = [
            timed(page, MOVE % alpha, "#speech-why .hint", f"+ {alpha} ×")
            for alpha in (0.3, 0.5, 0.9, 0.4, 0.6, 0.7, 0.2)
        ]
        saved = timed(page, click("#speech-save"), "#speech-files table", ".srt")
        rows.append((heard, np.median(moves[each.name]), saved))
    titles = ("Transcribing 10 s", "Moving a slider", "Saving six formats")
    for title, seconds in zip(titles, zip(*rows, strict=True), strict=True):
        show(title, seconds)
    spread("  sliders on 10 s", moves["first"] + moves["warm"])

    def with_text(each):
        replace_file(page, "speech-text-file", each.text)
        return timed(page, click("#speech-run"), "#speech-note", "words of text")

    replace_file(page, "speech-audio", loads[0].audio)
    page.get_by_role("button", name="Your own text").click()
    show("With 30,000 words of own text", [with_text(each) for each in loads])


def benchmark(page, loads):
    show("Opening Benchmark", [timed(page, tab("Research"), "#benchmark-heat .heatmap-label")])
    crossed = click("#benchmark-measure input[value=crossed]")
    show("Another measure", [timed(page, crossed, "#benchmark-items table", "crossed")])
    report = (click("#benchmark-prepare"), "#benchmark-files table", "items")
    show("The shipped results' report", [timed(page, *report)])
    page.get_by_role("button", name="Run another model").click()

    def run(each):
        replace_file(page, "benchmark-pairs", each.pairs)
        return timed(page, click("#benchmark-run"), "#benchmark-means table", "pairs.csv")

    show("GPT-2 on 86 pairs", [run(each) for each in loads])


def lab(page, loads):
    show("Opening Language lab", [timed(page, tab("Language lab"), "#sparsity-scatter .point")])
    page.get_by_role("button", name="Measure your own").click()

    def measure(each):
        replace_file(page, "sparsity-files", each.text)
        return timed(page, click("#sparsity-run"), "#sparsity-own table", "text.txt")

    def evaluate(each):
        page.fill("#lab-path input", str(each.corpus))
        return timed(page, click("#lab-evaluate"), "#lab-evaluate-status .verdict", each.name)

    show("Measuring 30,000 words", [measure(each) for each in loads])
    page.get_by_role("tab", name="Your recordings").click()
    show("Evaluating 22 clips", [evaluate(each) for each in loads])


def study(browser, folder, each):
    with serving(folder, PHOMP_STUDY=str(each.study), PHOMP_SECRET=SECRET) as server:
        page = browser.new_page()
        page.goto(f"{server.url}study/results")
        page.fill("#secret", SECRET)
        first = timed(page, click("#sign-in button"), "#study-headline")
        page.evaluate("document.querySelector('#study-headline').remove()")
        again = timed(page, click("#rules button"), "#study-headline")
        page.goto(f"{server.url}study?preview")
        return first, again, timed(page, click("#consent"), "#progress", "Trial 1")


with tempfile.TemporaryDirectory() as name, sync_playwright() as own:
    os.environ["PHOMP_DATA"] = f"{name}/data"
    loads = list(workloads(Path(sys.argv[1]).resolve(), Path(name), int((sys.argv[2:] or [1])[0])))
    browser = own.chromium.launch(executable_path=shutil.which("chromium"))
    with serving(Path(name)) as server:
        page = browser.new_page()
        page.goto(server.url)
        time.sleep(READING_S)
        for part in (pairs, trials, speech, benchmark, lab):
            if re.search(os.environ.get("ONLY", ""), part.__name__):
                part(page, loads)
        page.close()
    if "ONLY" not in os.environ:
        usual, large = (study(browser, Path(name), each) for each in loads[1:])
        show("A study's results, 30 people", [*usual[:2], large[1]])
        show("Starting a study", [usual[2]])
