from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
import torch
import transformers
from scipy.signal import resample_poly

from phomp import NgramModel, PhompError, Transcriber
from phomp.speech.audio import open_recording, read_audio, save_mp3
from phomp.speech.examples import EXAMPLES_FOLDER
from phomp.speech.listener import Listener
from phomp.speech.options import DEFAULT_MODEL
from phomp.speech.windows import windows
from tests import checkpoints

CLEAR, FAST = EXAMPLES_FOLDER / "clear.flac", EXAMPLES_FOLDER / "fast.flac"
SAID = "WE WALKED DOWN TO THE RIVER AND WATCHED THE BOATS COME IN"


def texts(transcriber, path):
    return {name: each.text for name, each in transcriber.transcribe(path).items()}


def plain_log_probs(folder, samples, adapter=None):
    network = transformers.AutoModelForCTC.from_pretrained(folder)
    if adapter:
        network.load_adapter(adapter)
    features = transformers.AutoFeatureExtractor.from_pretrained(folder)
    with torch.no_grad():
        inputs = features(samples, sampling_rate=16_000, return_tensors="pt")
        return network(**inputs).logits[0].log_softmax(1).numpy()


def test_every_decoder_hears_clear_speech():
    heard = texts(Transcriber(), CLEAR)
    assert set(heard.values()) == {SAID}
    assert list(heard) == ["greedy", "beam", "2-gram", "5-gram", "open-vocab"]


def test_the_default_model_mends_a_spelling():
    heard = texts(Transcriber(), FAST)
    assert "DICTIONARY" not in heard["greedy"]
    assert "DICTIONARY" in heard["5-gram"]


def test_a_users_text_is_used_alone_and_a_ready_made_model_adds_custom():
    own = ["I felt the library was closed on Thursday, so I borrowed the dictonary from my café."]
    transcriber = Transcriber(text=own, lm=NgramModel.train(["the dictionary from my"], 2))
    heard = texts(transcriber, FAST)
    assert "DICTONARY" in heard["5-gram"]
    assert "DICTIONARY" in heard["custom"]
    assert "CAFÉ" in transcriber.note


@pytest.mark.parametrize(("name", "rate"), [("a.wav", 44_100), ("a.mp3", 48_000), ("a.ogg", 8_000)])
def test_container_rate_and_channels_do_not_change_the_words(tmp_path, name, rate):
    samples = resample_poly(soundfile.read(CLEAR)[0], rate, 16_000)
    soundfile.write(tmp_path / name, np.column_stack([0 * samples, samples]), rate)
    assert Transcriber().transcribe(tmp_path / name)["5-gram"].text == SAID


def test_long_audio_loses_and_doubles_nothing_at_the_seams(tmp_path):
    samples = soundfile.read(CLEAR)[0]
    times = int(45 * 16_000 / len(samples))
    soundfile.write(tmp_path / "long.wav", np.tile(samples, times), 16_000)
    assert Transcriber().transcribe(tmp_path / "long.wav")["5-gram"].text == " ".join(
        [SAID] * times
    )


@pytest.mark.parametrize("seconds", [0.1, 40, 40.001, 56.01, 90])
def test_windows_join_into_as_many_frames_as_one_pass_gives(tiny_mms, seconds):
    rng, length = np.random.default_rng(0), int(seconds * 16_000)
    loudness = np.repeat(rng.choice([0, 0.01, 0.1, 1], 200), 9000)[:length]
    samples = (loudness * rng.normal(size=length)).astype(np.float32)
    assert len(Listener(tiny_mms, "tur").listen(samples).log_probs) == (length - 400) // 320 + 1


def test_a_window_ends_in_the_pause_before_a_louder_voice():
    quiet, loud = (np.tile(read_audio(path, 16_000), 8) for path in (CLEAR, FAST))
    pieces = [0.03 * quiet, np.zeros(16_000, np.float32), loud]
    assert any(0 <= each.start - len(quiet) < 16_000 for each in windows(pieces, 16_000, 320))


def test_a_long_recording_is_not_held_whole():
    recording = open_recording(CLEAR, 16_000, held_minutes=0.01)
    assert len(recording.opening) < recording.length / 2
    assert np.array_equal(np.concatenate(list(recording.pieces())), read_audio(CLEAR, 16_000))


@pytest.mark.parametrize("kind", ["wav2vec2", "hubert", "wavlm", "wav2vec2-bert"])
def test_other_architectures_emit_what_transformers_does(tmp_path, kind):
    transcriber = Transcriber(checkpoints.ctc(kind, tmp_path), precision="float32")
    listener, samples = transcriber.listener, read_audio(CLEAR, 16_000)
    assert listener.labels == ("a", "b", "c", " ", "", "")
    expected = plain_log_probs(tmp_path, samples)
    np.testing.assert_allclose(listener.listen(samples).log_probs, expected, atol=1e-4)
    assert list(texts(transcriber, CLEAR)) == ["greedy", "beam"]
    assert "need some text" in transcriber.note


def test_the_default_precision_hears_what_transformers_does():
    samples = read_audio(CLEAR, 16_000)
    expected = np.exp(plain_log_probs(DEFAULT_MODEL, samples))
    assert np.abs(np.exp(Listener().listen(samples).log_probs) - expected).sum(axis=1).mean() < 0.03


def test_words_are_timed_in_the_recording(tmp_path):
    samples = soundfile.read(CLEAR)[0]
    soundfile.write(tmp_path / "late.wav", np.r_[np.zeros(32_000), samples], 16_000)
    early, late = (
        Transcriber().transcribe(path)["open-vocab"].words
        for path in (CLEAR, tmp_path / "late.wav")
    )
    assert [word.start_s + 2 for word in early] == pytest.approx(
        [w.start_s for w in late], abs=0.07
    )


def test_mms_languages_do_not_disturb_each_other(tiny_mms):
    samples = read_audio(CLEAR, 16_000)[:8000]
    codes = ["tur", "rus", "eng"]
    expected = {code: plain_log_probs(tiny_mms, samples, code) for code in codes}

    def check(code):
        emissions = Listener(tiny_mms, code, "float32").listen(samples)
        assert "".join(emissions.labels) == " " + checkpoints.MMS_ALPHABETS[code]
        np.testing.assert_allclose(emissions.log_probs, expected[code], atol=1e-2)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(check, codes * 3))


def test_the_english_text_serves_only_english(tiny_mms):
    assert "5-gram" in Transcriber(tiny_mms, language="en").decoders
    assert "5-gram" not in Transcriber(tiny_mms, language="tr").decoders
    assert "5-gram" in Transcriber(tiny_mms, ["Ilık bir"], language="tr", word_list="tr").decoders


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "has 3 languages"),
        ({"language": "xyz"}, "no language"),
        ({"language": "rus", "text": ["hello"]}, "cannot write any word"),
        ({"language": "rus", "text": ["да"], "word_list": "lug"}, "no list for lug"),
        ({"language": "rus", "text": "missing.txt"}, "no file"),
    ],
)
def test_bad_settings_are_refused(tiny_mms, options, message):
    with pytest.raises(PhompError, match=message):
        Transcriber(tiny_mms, **options)


def test_a_language_model_is_no_acoustic_model(tiny_causal):
    with pytest.raises(PhompError, match="Choose a CTC speech recogniser"):
        Transcriber(tiny_causal("gpt2"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (np.zeros(0), "empty"),
        (np.zeros(16_000), "silent"),
        (np.full(16_000, 0.3), "silent"),
        (np.linspace(-1, 1, 300), "too short"),
        (np.full(16_000, np.nan), "not numbers"),
        (np.resize([0.0, 0.5], 16_000 * 7), "longer than the limit"),
        (b"", "empty"),
        (b"RIFF and then nonsense" * 50, "damaged or is not audio"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_useless_recording_is_refused_with_the_cause(tmp_path, content, message):
    file = tmp_path / "clip.wav"
    if isinstance(content, bytes):
        file.write_bytes(content)
    else:
        soundfile.write(file, content, 16_000, "FLOAT")
    with pytest.raises(PhompError, match=message):
        read_audio(file, 16_000, max_minutes=0.1)


@pytest.mark.parametrize(
    "gains", [(1, 1), (0, 1), (1, -1), (1, -0.9), (0, 0, 0, 1, 0, 0), [1] * 10]
)
def test_speech_is_heard_on_any_channel_and_in_any_phase(tmp_path, gains):
    samples = read_audio(CLEAR, 16_000)
    soundfile.write(tmp_path / "clip.wav", np.outer(samples, gains), 16_000, "FLOAT")
    mixed = read_audio(tmp_path / "clip.wav", 16_000)
    assert np.corrcoef(mixed, samples)[0, 1] > 0.999
    assert mixed.std() > 0.99 * samples.std() / len(gains)


def test_mp3_files_joined_end_to_end_are_one_recording(tmp_path):
    save_mp3(tmp_path / "one.mp3", samples := read_audio(CLEAR, 16_000), 16_000)
    (tmp_path / "six.mp3").write_bytes((tmp_path / "one.mp3").read_bytes() * 6)
    assert len(read_audio(tmp_path / "six.mp3", 16_000)) == pytest.approx(6 * len(samples), 0.05)


def test_joined_mp3_files_may_differ_in_rate_and_channels(tmp_path):
    samples = read_audio(CLEAR, 16_000)
    save_mp3(tmp_path / "one.mp3", samples, 16_000)
    soundfile.write(tmp_path / "two.mp3", np.c_[samples, samples], 32_000)
    (both := tmp_path / "both.mp3").write_bytes(
        (tmp_path / "one.mp3").read_bytes() + (tmp_path / "two.mp3").read_bytes()
    )
    assert len(read_audio(both, 16_000)) == pytest.approx(1.5 * len(samples), 0.05)


def test_a_rate_too_low_for_speech_is_refused(tmp_path):
    soundfile.write(tmp_path / "clip.wav", np.resize([0.0, 0.5], 100), 8)
    with pytest.raises(PhompError, match="8 samples a second"):
        read_audio(tmp_path / "clip.wav", 16_000)


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.flac").write_bytes(CLEAR.read_bytes())
    (tmp_path / "clip.wav").write_text("ffconcat version 1.0\nfile other.flac\n")
    with pytest.raises(PhompError, match="not audio"):
        read_audio("clip.wav", 16_000)


def test_real_files_of_many_formats(corpus):
    for file in (corpus / "formats/audio").iterdir():
        if file.name != "empty.wav":
            assert len(read_audio(file, 16_000)) > 16_000, file.name
    with pytest.raises(PhompError, match="is empty"):
        read_audio(corpus / "formats/audio/empty.wav", 16_000)
