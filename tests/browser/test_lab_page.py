import zipfile

import numpy as np
import soundfile
from playwright.sync_api import expect

from phomp.speech.settings import Settings
from tests.browser.test_speech_tab import upload
from tests.test_corpus import praat, record, write
from tests.test_evaluate import write_corpus


def open_lab(visit):
    page = visit("Research")
    page.get_by_role("tab", name="Language lab").click()
    page.get_by_role("tab", name="Your recordings").click()
    return page


def test_from_a_zip_to_a_recommendation_and_tuned_settings(visit, tmp_path, tiny_mms):
    manifest = write_corpus(tmp_path / "clips", ["train"] * 6 + ["dev"] * 20)
    # Long enough to train on, or the job would end before it could be cancelled.
    for number, noise in enumerate(np.random.default_rng(0).normal(0, 0.1, (6, 32_000))):
        soundfile.write(manifest.parent / f"{number}.wav", noise, 16_000)
    with zipfile.ZipFile(tmp_path / "field.zip", "w") as archive:
        for file in manifest.parent.iterdir():
            if file.name != "25.wav":
                archive.write(file, f"clips/{file.name}")
    page = open_lab(visit)
    page.click("#lab-evaluate")
    status = page.locator("#lab-evaluate-status")
    expect(status).to_contain_text("Upload a zip")
    upload(page, "lab-zip", tmp_path / "field.zip")
    expect(page.locator("#lab-corpus-status")).to_contain_text("25 clips (6 train, 19 dev)")
    expect(page.locator("#lab-corpus-status")).to_contain_text("Skipped: 1")

    page.fill("#lab-model input", tiny_mms)
    page.keyboard.press("Enter")
    page.fill("#lab-language input", "tur")
    page.click("#lab-adapt")
    expect(
        page.locator("#lab-adapt-status .progress-text, #lab-adapt-status .progress-level").first
    ).to_be_visible()
    page.click("#lab-adapt-cancel")
    expect(page.locator("#lab-adapt-status")).to_contain_text("Cancelled")

    page.check("#lab-tune input")
    page.click("#lab-evaluate")
    expect(status).to_contain_text("No decoder is usable yet")
    expect(page.locator("#lab-surface-2 .heatmap-label")).to_have_count(70)
    expect(page.locator("#lab-clips audio")).to_have_count(10)
    played = "audio => audio.play().then(() => audio.duration)"
    assert 0.2 < page.locator("#lab-clips audio").first.evaluate(played) < 0.5
    page.fill("#lab-page input", "2")
    expect(page.locator("#lab-clips audio")).to_have_count(1)
    with page.expect_download() as download:
        page.locator("#lab-files a[download='settings.json']").click()
    assert Settings.load(download.value.path()).language == "tur"


def test_reading_a_corpus_can_be_cancelled_and_offers_its_tiers(visit, tmp_path):
    rows = (f"{number}.wav,aba" for number in range(300_000))
    long = write(tmp_path / "long" / "list.csv", "path,sentence", *rows)
    record(tmp_path / "tale", "tale.wav")
    tiers = {"Ana": [(0, 1, "aba")], "Ben": [(1, 2, "oko"), (2, 3, "ulu")]}
    praat(tmp_path / "tale" / "tale.TextGrid", tiers)
    page = open_lab(visit)
    status = page.locator("#lab-corpus-status")
    page.fill("#lab-path input", str(long))
    page.wait_for_timeout(1500)  # a path that is still being typed is not read
    expect(status).not_to_contain_text("Reading", timeout=1)
    page.keyboard.press("Enter")
    expect(status).to_contain_text("Reading list.csv")
    assert status.bounding_box()["height"] >= 60  # or the bar lies over the next heading
    page.click("#lab-corpus-cancel")
    expect(status).to_contain_text("Cancelled")
    page.wait_for_timeout(1500)  # leaving the box must not have started it again
    expect(status).not_to_contain_text("Reading", timeout=1)

    page.fill("#lab-path input", str(tmp_path / "tale"))
    page.keyboard.press("Tab")
    expect(status).to_contain_text("Several tiers have text")
    page.get_by_label("Ben").check()
    expect(status).to_contain_text("2 clips")
    page.get_by_label("Ana").check()
    expect(status).to_contain_text("3 clips")
