"""The app as a Space serves it, through its API and in a browser."""

import gzip
import shutil
import time
import zipfile

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

from phomp import PhompError
from phomp.core.progress import silent
from phomp.ui import sparsity_panel
from phomp.ui.pairs_tab import _model_names
from tests.browser.serving import serving
from tests.browser.test_speech_tab import upload
from tests.conftest import ROOT
from tests.test_docs import blocks
from tests.test_transcribe import CLEAR, SAID

PAIR = "The bright {glenthor/sprenthor} shines at night."


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    disk, bucket = map(tmp_path_factory.mktemp, ("space", "bucket"))
    with serving(disk, SPACE_ID="someone/phomp", PHOMP_DURABLE=str(bucket)) as running:
        yield running


@pytest.fixture(scope="module")
def client(space):
    return Client(space.url, verbose=False, analytics_enabled=False)


def is_deleted(space):
    deadline = time.monotonic() + 90
    while (kept := list(space.data.parent.rglob("mine.*"))) and time.monotonic() < deadline:
        time.sleep(0.2)
    return not kept


def test_the_named_endpoints(client, space, tmp_path):
    names = client.view_api(return_format="dict")["named_endpoints"]
    assert set(names) == {"/score", "/benchmark", "/transcribe", "/corpus"}
    scores = client.predict(PAIR, "distilbert/distilgpt2", api_name="/score")
    assert scores["sentence_control"] < scores["gloss_control"] < 0
    assert client.predict("a b a c\na b", api_name="/corpus")["ttr"] == 0.5
    rows = client.predict("tiny-character", 1, api_name="/benchmark")
    assert (rows[-1]["phonestheme"], rows[-1]["n"]) == ("all", 43)
    audio = handle_file(shutil.copy(CLEAR, tmp_path / "mine.flac"))
    assert client.predict(audio, api_name="/transcribe")["open-vocab"] == SAID
    assert is_deleted(space)


def test_the_manuals_client_example(space, monkeypatch):
    monkeypatch.chdir(ROOT)
    (example,) = blocks(ROOT / "docs/api.md", "py")
    exec(example.replace("http://127.0.0.1:7860", space.url), names := {})
    assert len(names["text"].split()) > 5


@pytest.mark.parametrize("header", [{"X-Forwarded-For": "192.0.2.1"}, {"Host": "lab.example"}])
def test_only_an_app_with_limits_answers_a_proxy(space, server, header):
    assert httpx.get(space.url, headers=header).is_success
    refusal = httpx.get(server.url, headers=header)
    assert (refusal.status_code, "--limits" in refusal.text) == (403, True)


def test_a_visitor_gets_only_the_owners_models_and_limits(client, space, tiny_causal):
    # With no secret set, the researcher's pages do not exist.
    assert httpx.post(f"{space.url}study/results/export", json={}).is_client_error
    with pytest.raises(PhompError, match="does not offer"):  # the page only hides this box
        _model_names([], tiny_causal("gpt2"), local=False)
    with pytest.raises(AppError, match="does not offer"):
        client.predict(PAIR, tiny_causal("gpt2"), api_name="/score")
    with pytest.raises(AppError, match="1 to 20 pairs"):
        client.predict("tiny-character", 21, api_name="/benchmark")
    with pytest.raises(AppError, match="widest beam"):
        client.predict(handle_file(CLEAR), beam_width=501, api_name="/transcribe")


def test_a_visitor_names_no_file_of_the_server(client, tmp_path):
    own = shutil.copy(CLEAR, tmp_path / "servers.flac")
    with pytest.raises(AppError, match="Upload the recording"):
        client.predict({"path": str(own)}, api_name="/transcribe")
    assert own.exists()


def test_a_recording_goes_when_its_last_page_closes_and_the_lab_is_off(space, open_page, tmp_path):
    first, second = open_page(space.url), open_page(space.url)
    for page in (first, second):
        page.get_by_role("tab", name="Speech").click()
        upload(page, "speech-audio", shutil.copy(CLEAR, tmp_path / "mine.flac"))
    first.locator("#speech-audio").get_by_label("Clear", exact=True).click()
    second.wait_for_timeout(17_000)  # past the time at which a free file would go
    second.click("#speech-run")
    expect(second.locator("#transcript-5-gram")).to_have_text(SAID)
    second.click("#speech-save")
    expect(second.locator("#speech-files")).to_contain_text(".srt")
    second.wait_for_timeout(1000)
    assert list(space.data.parent.rglob("mine.srt"))
    second.goto("about:blank")  # a busy page that is closed may be killed before it says so
    for name in ("Research", "Language lab", "Your recordings"):
        first.get_by_role("tab", name=name).click()
    expect(first.get_by_text("has not turned these jobs on")).to_be_visible()
    assert is_deleted(space)


def test_uploads_that_would_fill_the_memory_or_crash_kenlm_are_refused(space, open_page, tmp_path):
    (tmp_path / "text.gz").write_bytes(gzip.compress(b"ha\n" * 10**7))
    (tmp_path / "lm.bin").write_bytes(b"mmap lm http://kheafield.com/code format version 5")
    page = open_page(space.url)
    page.get_by_role("tab", name="Speech").click()
    page.get_by_role("button", name="Your own text").click()
    for where, file, message in (
        ("speech-lm", "lm.bin", "no KenLM binaries"),
        ("speech-text-file", "text.gz", "unpacks to more than 25 MB"),
    ):
        upload(page, where, tmp_path / file)
        page.get_by_role("button", name="Clean speech").click()
        expect(page.locator("#speech-results")).to_contain_text(message)


def test_a_long_job_holds_up_neither_another_visitor_nor_the_study(space, open_page, client):
    client.predict(PAIR, api_name="/score")
    busy = open_page(space.url)
    busy.get_by_role("tab", name="Research").click()
    expect(busy.locator("#benchmark-means table")).to_be_visible()
    busy.get_by_role("button", name="Run another model").click()
    busy.wait_for_timeout(2000)  # a slider that is still mounting resets itself
    busy.fill("#benchmark-count input[type=number]", "20")
    busy.click("#benchmark-run")
    expect(status := busy.locator("#benchmark-run-status")).to_contain_text("Scoring with")
    assert client.predict(PAIR, api_name="/score")["gloss_control"] < 0
    participant = open_page(f"{space.url}study?id=meanwhile")
    participant.click("#consent")
    expect(participant.locator("#progress")).to_contain_text("Trial 1")
    busy.click("#benchmark-run-cancel")
    expect(status).to_contain_text("Cancelled.")  # so it was still running


def test_a_zip_is_measured_only_if_the_lab_is_on_and_leaves_no_recording(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "talk.zip", "w") as archive:
        archive.write(CLEAR, "mine.flac")
        archive.writestr("mine.txt", SAID)
    given = ("", [str(tmp_path / "talk.zip")], None, 0)
    with pytest.raises(PhompError, match="no zipped corpora"):
        sparsity_panel._own(*given, progress=silent, local=False)
    monkeypatch.setenv("PHOMP_LAB", "1")
    markup, _ = sparsity_panel._own(*given, progress=silent, local=False)
    assert "talk" in markup
    assert not list(tmp_path.rglob("mine.flac"))
