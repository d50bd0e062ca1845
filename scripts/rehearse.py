"""Start the app with a Space's variables, and use it in Chromium.

In a fresh clone: rehearse.py zerogpu|cpu|local OTHER_ENVIRONMENT/bin/python app.py
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from playwright.sync_api import expect, sync_playwright


class ZeroGpu(BaseHTTPRequestHandler):
    """Stands in for the service to which the `spaces` package reports."""

    def do_POST(self):
        self.server.heard.append(self.path)
        self.send_response(200)
        self.end_headers()


def visit(url):
    expect.set_options(timeout=240_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        page.fill("#pair-input textarea", "The bright {glenthor/sprenthor} shines at night.")
        page.click("#pair-score")
        scored = page.locator("#pair-results .reading h3")
        expect(scored).to_contain_text(["GPT-2", "DistilGPT-2", "SmolLM2-135M"])
        expect(page.locator("#pair-results").get_by_role("alert")).to_have_count(0)
        page.get_by_role("tab", name="Speech").click()
        page.get_by_role("button", name="Fast speech").click()
        expect(page.locator("#transcript-5-gram")).to_contain_text("DICTIONARY")
        expect(page.locator("#speech-chart .hm image")).to_have_count(2)
        page.goto(f"{url}/study")
        page.click("#consent")
        expect(page.locator("#progress")).to_contain_text("Trial 1")


def main(hardware, *command):
    service = HTTPServer(("127.0.0.1", 0), ZeroGpu)
    service.heard = []
    threading.Thread(target=service.serve_forever, daemon=True).start()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as disk, tempfile.TemporaryDirectory() as bucket:
        variables = {"GRADIO_SERVER_PORT": str(port), "PHOMP_DATA": disk, "PHOMP_DURABLE": bucket}
        if hardware != "local":
            variables |= {"SYSTEM": "spaces", "SPACE_ID": "owner/phomp", "GRADIO_SSR_MODE": "true"}
        if hardware == "zerogpu":
            address = f"http://127.0.0.1:{service.server_port}"
            variables |= {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": address}
        with subprocess.Popen(command, env=os.environ | variables) as app:
            try:
                while not _listens(port):
                    assert app.poll() is None, "the app stopped"
                    time.sleep(1)
                visit(f"http://127.0.0.1:{port}")
            finally:
                app.kill()
        assert list(Path(bucket).glob("*/p*.json")), "the participant is not in the bucket"
    assert service.heard == ["/startup-report"] * (hardware == "zerogpu"), service.heard
    print("The rehearsal passed.")


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


if __name__ == "__main__":
    main(*sys.argv[1:])
