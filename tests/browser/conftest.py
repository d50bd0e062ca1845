import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from phomp.speech.examples import EXAMPLES_FOLDER
from tests.browser.serving import SECRET, serving

expect.set_options(timeout=120_000)  # the first use downloads models


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), PHOMP_SECRET=SECRET) as running:
        yield running


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    import soundfile

    chromium = os.environ.get("PHOMP_CHROMIUM") or next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not chromium:
        pytest.skip("install Chromium, or name it in PHOMP_CHROMIUM")
    microphone = tmp_path_factory.mktemp("microphone") / "speech.wav"
    soundfile.write(microphone, *soundfile.read(EXAMPLES_FOLDER / "clear.flac"))
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def open_page(browser):
    """Open an address as a new visitor. No page may throw, or ask another host for anything."""
    contexts, faults = [], []

    def open_page(url, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        own = (url, "http://127.0.0.1:", "blob:", "data:")
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def visit(server, open_page):
    def visit(tab=None, path="", **options):
        page = open_page(server.url + path, **options)
        if tab:
            page.get_by_role("tab", name=tab).click()
        return page

    return visit
