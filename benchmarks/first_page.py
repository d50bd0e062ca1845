"""Seconds from starting the app to a usable first page, against an empty Gradio app.

Usage: python benchmarks/first_page.py
"""

import os
import shutil
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

# With Gradio's default theme the page would also wait for a web font.
EMPTY = """
import gradio as gr
with gr.Blocks() as app:
    gr.Button(elem_id="pair-score")
app.launch(ssr_mode=False, theme=gr.themes.Base(font=["sans-serif"], font_mono=["monospace"]))
"""
APPS = {"empty": ["-c", EMPTY], "phomp": [str(Path(__file__).parents[1] / "app.py")]}
PORT = 7899


def is_listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", PORT)) == 0


def seconds_to_page(browser, arguments):
    settings = {"GRADIO_SERVER_PORT": str(PORT), "GRADIO_ANALYTICS_ENABLED": "False"}
    page, started = browser.new_page(), time.perf_counter()
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL) as app:
        try:
            while not is_listening():
                time.sleep(0.02)
            page.goto(f"http://127.0.0.1:{PORT}", wait_until="commit")
            page.wait_for_selector("#pair-score")
            return time.perf_counter() - started
        finally:
            page.close()
            app.kill()


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    runs = [{name: seconds_to_page(browser, app) for name, app in APPS.items()} for _ in range(3)]
empty, ours = (statistics.median(run[name] for run in runs) for name in APPS)
print(f"empty {empty:.2f} s, phomp {ours:.2f} s, ratio {ours / empty:.2f}")
