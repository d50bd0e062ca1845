import re

import av
import numpy as np
import soundfile
from playwright.sync_api import expect

from phomp import NgramModel
from phomp.speech.options import Weights
from phomp.speech.settings import Settings
from tests.test_transcribe import CLEAR, FAST, SAID


def upload(page, where, file):
    with page.expect_response(re.compile(r"/upload\?")):
        page.set_input_files(f"#{where} input[type=file]", file)
    expect(page.locator(f"#{where}").get_by_label("Clear", exact=True)).to_be_visible()


def test_an_upload_gives_five_transcripts_then_error_rates(visit):
    page = visit("Speech")
    upload(page, "speech-audio", CLEAR)
    page.click("#speech-run")
    for name in ("greedy", "beam", "2-gram", "5-gram", "open-vocab"):
        expect(page.locator(f"#transcript-{name}")).to_have_text(SAID)
    expect(page.locator("#speech-note")).to_contain_text("All transcripts are identical")
    expect(page.locator("#speech-chart .hm image")).to_have_count(2)
    page.fill("#speech-reference textarea", SAID.lower().replace("river", "<i>sea") + ".")
    expect(page.locator(".rates").first).to_contain_text("WER 15.4%")
    expect(page.locator(".aligned").first.locator("del")).to_have_text("RIVER")


def test_an_example_differs_until_alpha_is_zero_with_no_new_acoustic_pass(visit):
    page = visit("Speech")
    page.get_by_role("button", name="Fast speech").click()
    expect(page.locator("#transcript-5-gram mark").first).to_have_text("DICTIONARY")
    expect(page.locator(".reasons")).to_contain_text(re.compile(r"from the .*“.*DICTIONARY”"))
    expect(page.locator(".n-best tr")).to_have_count(7)
    page.locator("#speech-explained").get_by_label("open-vocab").click()
    expect(page.locator("#speech-why")).to_contain_text("best texts of open-vocab")
    page.click("#speech-save")
    with page.expect_download() as download:
        page.locator("#speech-files a[download='fast.srt']").click()
    assert "DICTIONARY" in download.value.path().read_text()
    page.get_by_role("button", name="Search settings").click()
    page.wait_for_timeout(1000)  # a slider that is still mounting resets itself
    page.fill("#speech-alpha input[type=number]", "0")
    expect(page.locator("#transcript-5-gram")).to_have_text(page.inner_text("#transcript-beam"))
    expect(page.locator("#speech-note")).to_contain_text("was reused")
    page.locator("#speech-audio").get_by_label("Clear", exact=True).click()
    expect(page.locator("#transcript-greedy")).to_have_count(0)
    expect(page.locator("#speech-reference textarea")).to_have_value("")


def test_a_video_is_transcribed_whether_chosen_or_dropped(visit, tmp_path):
    samples, rate = soundfile.read(CLEAR, dtype="float32")
    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.sample_rate = rate
    with av.open(str(file := tmp_path / "talk.webm"), "w") as container:
        stream = container.add_stream("libopus", 48_000, layout="mono")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    page = visit("Speech")
    upload(page, "speech-audio", file)
    page.locator("#speech-audio").get_by_label("Clear", exact=True).click()
    drop = """(box, bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([Uint8Array.from(bytes)], "a.webm", { type: "video/webm" }));
      box.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.get_by_text("Drop Audio Here").evaluate(drop, list(file.read_bytes()))
    expect(page.locator("#speech-audio").get_by_label("Clear", exact=True)).to_be_visible()
    page.click("#speech-run")
    expect(page.locator("#transcript-5-gram")).to_have_text(SAID)

    # The next recording's transcripts never stand above this one's figure.
    expect(heard := page.locator("#speech-chart .hm image").first).to_be_attached()
    last = heard.get_attribute("xlink:href") or heard.get_attribute("href")
    page.get_by_role("button", name="Fast speech").click()
    expect(page.locator("#transcript-5-gram")).to_contain_text("DICTIONARY")
    assert last != (heard.get_attribute("xlink:href") or heard.get_attribute("href"))


def test_what_no_longer_fits_the_recording_or_the_server_leaves_the_page(visit):
    page = visit("Speech")
    page.get_by_role("button", name="Clean speech").click()
    page.click("#speech-save")
    expect(files := page.locator("#speech-files")).to_contain_text(".srt")
    page.click("#speech-saved input")
    page.get_by_role("option", name="greedy").click()
    expect(files).to_be_hidden()

    page.get_by_label("Trim audio to selection").click()
    page.get_by_role("button", name="Trim", exact=True).click()
    expect(page.locator("#transcript-greedy")).to_have_count(0)
    page.click("#speech-run")
    expect(page.locator("#transcript-greedy")).to_be_visible()

    with page.expect_response("**/run/closed"):  # the server forgets it, as it does an idle page
        page.evaluate("dispatchEvent(new PageTransitionEvent('pagehide'))")
    page.click("#speech-save")
    expect(page.locator("#speech-save-status")).to_contain_text("Press Transcribe again")


def test_the_microphone(visit):
    page = visit("Speech")
    page.get_by_label("Record audio").click()
    page.get_by_role("button", name="Record", exact=True).click()
    page.wait_for_timeout(8000)
    with page.expect_response(re.compile(r"/upload")):
        page.get_by_role("button", name="Stop", exact=True).click()
    page.wait_for_timeout(1000)
    page.click("#speech-run")
    expect(page.locator("#transcript-5-gram")).to_contain_text("THE RIVER")


def test_own_text_and_a_ready_made_model(visit, tmp_path):
    NgramModel.train(["the dictionary from my neighbor"], 3).save(tmp_path / "lm.arpa.gz")
    page = visit("Speech")
    upload(page, "speech-audio", FAST)
    page.get_by_role("button", name="Your own text").click()
    page.fill("#speech-text textarea", "I borrowed the dictonary from my café.")
    upload(page, "speech-lm", tmp_path / "lm.arpa.gz")
    page.click("#speech-run")
    expect(page.locator("#transcript-custom")).to_contain_text("DICTIONARY")
    expect(page.locator("#transcript-5-gram")).to_contain_text("DICTONARY")
    expect(page.locator("#speech-note")).to_contain_text("CAFÉ")


def test_an_mms_model_offers_its_languages_and_waits_for_text(visit, tiny_mms):
    page = visit("Speech")
    upload(page, "speech-audio", CLEAR)
    page.get_by_role("button", name="Acoustic model").click()
    page.fill("#speech-model input", tiny_mms)
    page.keyboard.press("Enter")
    expect(page.locator("#speech-language input")).to_have_value("English (eng)")
    page.click("#speech-language input")
    page.get_by_role("option", name="Russian (rus)").click()
    page.click("#speech-run")
    expect(page.locator("#transcript-greedy")).to_have_text(re.compile("^[абвгд ]+$"))
    expect(page.locator("#speech-results")).to_contain_text("Waiting for some text")


def test_tuned_settings_bring_their_model_text_and_weights(visit, tiny_mms, tmp_path):
    weights = Weights(open_alpha=1.25)
    tuned = Settings(
        model=tiny_mms, language="rus", weights=weights, recommended="beam", sentences=["да"]
    )
    tuned.save(tmp_path / "settings.json")
    page = visit("Speech")
    upload(page, "speech-audio", CLEAR)
    page.get_by_role("button", name="Acoustic model").click()
    tuned.model_copy(update={"weights": Weights(beam_width=900)}).save(tmp_path / "wide.json")
    page.set_input_files("#speech-settings input[type=file]", tmp_path / "wide.json")
    expect(page.get_by_role("alert")).to_contain_text("These settings have 900")
    upload(page, "speech-settings", tmp_path / "settings.json")
    expect(page.locator("#speech-language input")).to_have_value("Russian (rus)")
    page.click("#speech-run")
    expect(page.locator("#transcript-open-vocab")).to_have_text(re.compile("^[абвгд ]+$"))
    page.locator("#speech-explained").get_by_label("open-vocab").click()
    expect(page.locator("#speech-why")).to_contain_text("1.25 × language")


def test_no_recording_and_a_silent_one_get_a_message(visit, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(16_000), 16_000)
    page = visit("Speech")
    page.fill("#speech-reference textarea", "my words")
    page.click("#speech-run")
    expect(page.locator("#speech-results").get_by_role("alert")).to_contain_text("Record, upload")
    upload(page, "speech-audio", tmp_path / "quiet.wav")
    page.click("#speech-run")
    expect(page.locator("#speech-results").get_by_role("alert")).to_contain_text("is silent")
    expect(page.locator("#speech-reference textarea")).to_have_value("my words")
