import functools
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from scipy.io import wavfile

import phomp
from phomp.core.checkpoints import locate
from phomp.core.errors import PhompError
from phomp.core.progress import silent
from phomp.speech import fast_encoder
from phomp.speech.adapt.encoder import Encoder
from phomp.speech.adapt.folder import save_network
from phomp.speech.adapt.head import Head
from phomp.speech.adapt.run import adapt
from phomp.speech.adapt.settings import Effort
from phomp.speech.adapt.spelling import labels_for
from phomp.speech.adaptation_record import RECORD_FILE, Adaptation
from phomp.speech.corpus import fingerprint, load_corpus
from phomp.speech.error_rates import count_errors
from phomp.speech.languages import is_english
from phomp.speech.normalize import Alphabet
from tests import checkpoints

RATE = 16_000
PITCHES = {"a": 300, "ŋ": 1100, "ı": 4000}
QUICK = Effort(probe_frames=600, copies=1, min_frames=0, epochs=1)


def sung(text):
    """A language of tones: one for each letter, with a gap after it."""
    time = np.arange(RATE // 12) / RATE
    tones = [np.sin(2 * np.pi * PITCHES[char] * time) * (time < 0.05) for char in text]
    return np.concatenate([0 * time, *tones]).astype(np.float32) / 2


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("tones"), np.random.default_rng(0)
    rows = ["path\tsentence\tspeaker\tsplit"]
    for n in range(13):
        text = "".join(random.choice(list(PITCHES), 9))
        wavfile.write(folder / f"{n}.wav", RATE, sung(text))
        rows.append(f"{n}.wav\t{text.capitalize()}.\ts{n // 2}\t{'train' if n < 10 else 'dev'}")
    (folder / "broken.wav").write_bytes(b"not audio")
    for name, text in (("short", "ax" * 30), ("wordless", "…")):
        wavfile.write(folder / f"{name}.wav", RATE, sung("aŋ"))
        rows.append(f"{name}.wav\t{text}\ts9\ttrain")
    rows.append("broken.wav\tq\ts9\ttrain")
    (folder / "manifest.tsv").write_text("\n".join(rows), "utf-8")
    return folder / "manifest.tsv"


@pytest.fixture(scope="module")
def bare_encoder(tmp_path_factory):
    """As XLS-R comes: without a tokenizer or a head."""
    folder = tmp_path_factory.mktemp("bare")
    torch.manual_seed(0)
    config = transformers.Wav2Vec2Config(**{**checkpoints._SMALL_ENCODER, "conv_dim": [32] * 7})
    transformers.Wav2Vec2ForPreTraining(config).save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    (folder / "README.md").write_text("---\nlanguage: en\n---\n")
    return str(folder)


def test_a_model_learns_a_new_language_from_ten_clips(manifest, bare_encoder, tmp_path):
    corpus, out = load_corpus(manifest), tmp_path / "model"
    record = adapt(corpus, out, model=bare_encoder, effort=replace(QUICK, min_frames=60_000))

    assert record == Adaptation.of(locate(str(out)))
    assert record.alphabet == "aıŋ"
    assert {name for name, _ in record.skipped} == {"broken.wav", "short.wav", "wordless.wav"}
    assert set(record.fingerprints) == set(map(fingerprint, corpus.split("train")[:10]))
    assert record.speakers == ("s0", "s1", "s2", "s3", "s4")
    assert not is_english(locate(str(out)), None)
    assert list(tmp_path.iterdir()) == [out]

    processor = transformers.AutoProcessor.from_pretrained(out)
    network = transformers.AutoModelForCTC.from_pretrained(out)
    transcriber = phomp.Transcriber(out, precision="float32")
    for clip in corpus.split("dev"):
        inputs = processor(wavfile.read(clip.path)[1], sampling_rate=RATE, return_tensors="pt")
        [text] = processor.batch_decode(network(**inputs).logits.argmax(dim=2))
        assert text == transcriber.transcribe(clip.path)["greedy"].text
        assert count_errors(clip.sentence, text, transcriber.listener.alphabet).cer < 25


@pytest.mark.parametrize("convolutions", [0, 3])
@pytest.mark.parametrize("language", [None, "tur"])
def test_the_folder_computes_what_was_trained(
    language, convolutions, bare_encoder, tiny_mms, tmp_path, monkeypatch
):
    monkeypatch.setattr(fast_encoder, "has_bfloat16", lambda: False)
    encoder, samples = (
        Encoder(tiny_mms if language else bare_encoder, language, silent),
        sung("aŋı"),
    )
    features = encoder.hear(samples, [1, 2])[0]
    head = Head((features.mean(0), features.std(0)), 5, convolutions, torch.Generator())
    network, extractor = encoder.load(silent)
    save_network(tmp_path, network, 1, head)

    saved, report = transformers.AutoModelForCTC.from_pretrained(tmp_path, output_loading_info=True)
    assert not any(report.values())
    logits = saved(**extractor(samples, sampling_rate=RATE, return_tensors="pt")).logits[0]
    expected = head(head.standardise(features))
    torch.testing.assert_close(logits.log_softmax(dim=1), expected, atol=0.01, rtol=0)


def test_the_papers_preset_trains_one_layer_on_mms(manifest, tiny_mms, tmp_path, run):
    options = ["--preset", "paper", "--paper-cleanup", "--model", tiny_mms, "--language", "tr"]
    code, output, notes = run("adapt", manifest, "--out", tmp_path / "model", *options)
    assert code == 0
    assert "layer 2" in output and "20 steps on 10 clips" in output and "skipped: 3" in output
    assert "broken.wav" in notes and "too short for 60 characters" in notes

    saved = load_file(tmp_path / "model" / "model.safetensors")
    frozen = load_file(f"{tiny_mms}/model.safetensors")
    frozen |= load_file(f"{tiny_mms}/adapter.tur.safetensors")
    changed = {name for name in saved if not torch.equal(saved[name], frozen[name])}
    assert changed == {"lm_head.weight", "lm_head.bias"}
    assert phomp.Transcriber(tmp_path / "model").listener.alphabet.normalize("Aŋ, a.") == "Aŋ a."


def test_the_seed_and_the_train_split_alone_decide_the_weights(manifest, bare_encoder, tmp_path):
    corpus = load_corpus(manifest)
    without_dev = replace(corpus, clips=tuple(corpus.split("train")))
    weights = []
    for n, (clips, seed) in enumerate([(corpus, 0), (without_dev, 0), (corpus, 1)]):
        adapt(clips, tmp_path / str(n), model=bare_encoder, seed=seed, effort=QUICK)
        weights.append((tmp_path / str(n) / "model.safetensors").read_bytes())
    assert weights[0] == weights[1] != weights[2]


def test_a_stopped_run_leaves_nothing(manifest, bare_encoder, tmp_path):
    def stop(message, share):
        if message == "Saving the model":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        adapt(
            load_corpus(manifest), tmp_path / "out", model=bare_encoder, effort=QUICK, progress=stop
        )
    assert not any(tmp_path.iterdir())


def test_refusals(manifest, bare_encoder, tmp_path):
    corpus = load_corpus(manifest)
    into_new_folder = functools.partial(adapt, out=tmp_path / "new", model=bare_encoder)
    with pytest.raises(PhompError, match="not an empty folder"):
        adapt(corpus, manifest.parent)
    with pytest.raises(PhompError, match=r"has 1\. .*\n(.*\n)*broken.wav"):
        into_new_folder(replace(corpus, clips=corpus.clips[9:]))
    other = shutil.copytree(bare_encoder, tmp_path / "other")
    (other / "config.json").write_text('{"model_type": "whisper"}')
    with pytest.raises(PhompError, match="cannot be adapted"):
        into_new_folder(corpus, model=str(other))
    (other / RECORD_FILE).write_text(json.dumps({"format": 2}))
    with pytest.raises(PhompError, match="newer phomp"):
        Adaptation.of(locate(str(other), needs_tokenizer=False))


@pytest.mark.parametrize(
    ("sentence", "as_written", "spelled"),
    [
        ("IŞIK, İzmir'de ılık!", False, "ışık izmir'de ılık"),
        ("Iso KISSA.", False, "iso kissa"),
        ("Ng’ombe n’a n'o", False, "ng’ombe n’a n’o"),
        ("tʼaː˥˩ ɔ̃́ ʻōlelo d'a", False, "tʼaː˥˩ ɔ̃́ ʻōlelo d'a"),
        ("Ma:ra ka:, !Xóõ |gam ba^ ↓bá kᵃa.", False, "ma:ra ka: !xóõ ǀgam ba^ ↓bá kᵃa"),
        ("He said: no! Why? So.", False, "he said no why so"),
        ("The quick brown fox.", True, "The quick brown fox."),
    ],
)
def test_spelling(sentence, as_written, spelled):
    assert Alphabet(labels_for([sentence], as_written=as_written)).normalize(sentence) == spelled


@given(st.lists(st.text() | st.text("aIiıİß'’ʼ.| \u0301")), st.booleans())
def test_the_labels_write_every_transcript(sentences, as_written):
    labels = labels_for(sentences, as_written=as_written)
    alphabet = Alphabet(labels)
    assert len({*labels, "|"}) == len(labels) + 1
    assert all(alphabet.can_write(alphabet.normalize(sentence)) for sentence in sentences)
