import json
import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import jiwer
import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from phomp import NgramModel, PhompError
from phomp.core.progress import silent
from phomp.speech.adaptation_record import Adaptation
from phomp.speech.corpus import Clip, fingerprint, load_corpus
from phomp.speech.error_rates import count_errors
from phomp.speech.evaluation import leakage
from phomp.speech.evaluation.advice import advise
from phomp.speech.evaluation.leakage import overlap, purge
from phomp.speech.evaluation.plan import make_plan
from phomp.speech.evaluation.result import Evaluation, Utterance
from phomp.speech.evaluation.sources import Sources
from phomp.speech.examples import examples
from phomp.speech.listener import Listener
from phomp.speech.normalize import Alphabet
from phomp.speech.settings import Settings

CLEAR, FAST = (next(e for e in examples() if e.path.stem == name) for name in ("clear", "fast"))


def write_corpus(folder, splits):
    """Clips of noise, each with its own Turkish-looking sentence."""
    rng, rows = np.random.default_rng(0), ["path,sentence,speaker,split"]
    folder.mkdir()
    for number, split in enumerate(splits):
        soundfile.write(folder / f"{number}.wav", rng.normal(0, 0.1, 4000), 16_000)
        sentence = " ".join("".join(rng.choice([*"abcde"], 3)) for _ in range(6))
        rows.append(f"{number}.wav,{sentence},s{number % 5},{split}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder / "manifest.csv"


def test_the_command_agrees_with_jiwer_names_bad_clips_and_goes_on(run, tmp_path, monkeypatch):
    for each in (CLEAR, FAST):
        shutil.copy(each.path, tmp_path)
    (tmp_path / "broken.wav").write_text("no sound")
    (tmp_path / "talk.tsv").write_text(
        f"path\tsentence\nclear.flac\t<b>Café</b> {CLEAR.sentence}\nfast.flac\t{FAST.sentence}\n"
        "broken.wav\tlost\ngone.wav\tlost too\n"
    )
    (tmp_path / "text.txt").write_text(f"A dictionary.\nWell, {FAST.sentence.upper()} she said.")
    command = (
        "evaluate",
        tmp_path / "talk.tsv",
        "--text",
        tmp_path / "text.txt",
        "--out",
        tmp_path / "out",
    )
    code, printed, notes = run(*command)
    assert code == 0
    assert "2 clips scored, 2 skipped" in printed
    assert "cannot tell decoders apart" in printed
    assert "taken out of it: 1." in notes
    assert set(pd.read_csv(tmp_path / "out/skipped.csv").name) == {"broken.wav", "gone.wav"}
    summary, clips = (
        pd.read_csv(tmp_path / f"out/{name}.csv") for name in ("summary", "utterances")
    )
    assert list(summary.columns[:4]) == ["corpus", "decoder", "wer", "cer"]
    assert "CAFÉ" in clips.reference[0]
    for row in summary.itertuples():
        texts = clips[clips.decoder == row.decoder][["reference", "hypothesis"]].T.values.tolist()
        assert (row.wer, row.cer) == pytest.approx(
            (100 * jiwer.wer(*texts), 100 * jiwer.cer(*texts))
        )
    assert (tmp_path / "out/report.html").read_text().count('src="data:audio/mpeg') == 2

    monkeypatch.setattr(Listener, "listen", None)
    assert run(*command)[:2] == (0, printed)


def test_tuned_settings_come_from_other_clips_and_load_in_transcribe(run, tmp_path, tiny_mms):
    manifest = write_corpus(tmp_path / "tr", ["train"] * 6 + ["dev"] * 8 + ["test"] * 3)
    options = (
        "--model",
        tiny_mms,
        "--language",
        "tr",
        "--beam-width",
        4,
        "--out",
        tmp_path / "out",
    )
    code, printed, notes = run("evaluate", manifest, "--tune", *options)
    assert (code, "tuned on 8 clips of the dev split" in notes) == (0, True)
    assert "No decoder is usable yet" in printed
    assert "non-commercial" in printed
    assert set(pd.read_csv(tmp_path / "out/utterances.csv").path) == {"14.wav", "15.wav", "16.wav"}

    saved = Settings.load(tmp_path / "out/settings.json")
    summary = pd.read_csv(tmp_path / "out/summary.csv", index_col="decoder")
    assert saved.language == "tur"
    assert (len(saved.sentences), saved.weights.open_alpha) == (6, summary.alpha["open-vocab"])
    _, line, _ = run(
        "transcribe", tmp_path / "tr/14.wav", "--settings", tmp_path / "out/settings.json", "--json"
    )
    clips = pd.read_csv(tmp_path / "out/utterances.csv", keep_default_na=False).query(
        "path == '14.wav'"
    )
    assert json.loads(line)["transcripts"] == dict(
        zip(clips.decoder, clips.hypothesis, strict=True)
    )


def test_a_ready_made_model_that_has_seen_the_sentences_is_refused_or_marked(
    run, tmp_path, tiny_mms
):
    manifest = write_corpus(tmp_path / "tr", ["train"] * 3 + ["dev"] * 3)
    NgramModel.train([clip.sentence for clip in load_corpus(manifest).clips], 4).save(
        tmp_path / "lm.arpa"
    )
    command = (
        "evaluate",
        manifest,
        "--model",
        tiny_mms,
        "--language",
        "tur",
        "--out",
        tmp_path / "out",
    )
    code, _, message = run(*command, "--lm", tmp_path / "lm.arpa")
    assert (code, "3 of the 3 long ones" in message) == (2, True)
    assert "custom does not count" in run(*command, "--lm", tmp_path / "lm.arpa", "--allow-leak")[1]
    summary = pd.read_csv(tmp_path / "out/summary.csv")
    assert list(summary.decoder[summary.lm_has_seen_the_sentences]) == ["custom"]


def test_a_corpus_own_train_split_stays_whole(run, tmp_path, tiny_mms):
    manifest = write_corpus(tmp_path / "tr", ["train", "dev"])
    manifest.write_text("path,sentence,split\n0.wav,abc de,train\n1.wav,Abc de!,dev")
    *_, notes = run(
        "evaluate", manifest, "--model", tiny_mms, "--language", "tur", "--out", tmp_path / "out"
    )
    assert "stays whole; evaluated sentences that it also has: 1." in notes
    assert pd.read_csv(tmp_path / "out/word_lengths.csv").in_lm.all()


def test_results_among_the_recordings_replace_nothing_and_are_no_corpus(run, tmp_path, tiny_mms):
    folder = write_corpus(tmp_path / "tr", ["train", "dev"]).parent
    (folder / "speakers.csv").write_text("mine")
    command = ("evaluate", folder, "--model", tiny_mms, "--language", "tur", "--out")
    assert run(*command, folder)[0] == 2
    assert (folder / "speakers.csv").read_text() == "mine"
    first = run(*command, folder / "results")
    assert (first[0], "nan" in first[1]) == (0, False)
    assert run(*command, folder / "results") == first


def test_adapted_clips_neither_score_nor_tune(tmp_path):
    corpus = load_corpus(write_corpus(tmp_path / "tr", ["train"] * 30 + ["dev"] * 22))
    record = {"base_model": "", "corpus": "", "preset": "", "seed": 0, "paper_cleanup": False}
    record |= {"duration_s": 1, "alphabet": "", "layer": 1, "steps": 1, "speakers": ("s1", "s9")}
    adaptation = Adaptation(**record, fingerprints=tuple(map(fingerprint, corpus.clips[:32])))
    plan = make_plan(corpus, adaptation, part=None, has_text=False, tune=True, seed=0)
    assert sorted(plan.scored + plan.tuning, key=corpus.clips.index) == list(corpus.clips[32:])
    assert min(len(plan.scored), len(plan.tuning)) >= 8
    plan = make_plan(corpus, adaptation, part=None, has_text=False, tune=False, seed=0)
    assert "adapted on them: 2." in " ".join(plan.notes)
    assert "1 of these 5 (s1)" in plan.notes[-1]
    with pytest.raises(PhompError, match="adapted on every clip"):
        make_plan(corpus, adaptation, part="train", has_text=False, tune=False, seed=0)

    def stretches(*bounds):
        return tuple(replace(corpus.clips[0], start_s=start, end_s=end) for start, end in bounds)

    taught = tuple(map(fingerprint, stretches((1, 3), (3, 5))))
    adaptation = Adaptation.model_validate_json(
        Adaptation(**record, fingerprints=taught).model_dump_json()
    )
    corrected = stretches((1.01, 3.2), (2, 4), (None, None), (4.9, 7), (7, None))
    plan = make_plan(
        replace(corpus, clips=corrected), adaptation, part="all", has_text=True, tune=False, seed=0
    )
    assert plan.scored == list(corrected[3:])


def test_a_text_with_noise_tags_loses_the_test_sentences_too(tiny_mms):
    text = ["ev [noise] de", "bir iki"]
    sources = Sources(text, None, None, False, False, silent)
    scored = [Clip("a", CLEAR.path, "ev de")]
    assert sources.build(Listener(tiny_mms, "tur"), [], scored, keep_whole=False).lines == (
        "bir iki",
    )


@pytest.mark.parametrize(
    ("lines", "reference", "left"),
    [
        (["ILIK BİR gün.", "x"], "Ilık bir gün", ("x",)),
        (["Don’t e-mail me!", "x"], "dont email me", ("x",)),
        (["cafe\u0301 noir", "x"], "Café noir.", ("x",)),
        (["Go home. We are late."], "we are late", ("Go home.",)),
        (["and we are late now"], "we are late", ("and we are late now",)),
        (["so one two", "three four five, yes"], "One two three four five.", ("so", "yes")),
        (
            ["someone two three four five"],
            "one two three four five",
            ("someone two three four five",),
        ),
        (["Go home", "x", "We are late"], "Go home. We are late.", ("x",)),
        (["彼は今日は晴れですと言った"], "今日は晴れです。", ("彼は", "と言った")),
    ],
)
def test_sentences_under_evaluation_leave_the_text(lines, reference, left):
    assert purge(lines, [reference]).lines == left


@given(st.lists(st.text("ab", min_size=1, max_size=2), min_size=5, max_size=7), st.data())
def test_no_long_sentence_survives_however_it_is_written(words, data):
    gaps = st.sampled_from([" ", ", ", "\n", " — ", "! "])
    text = (
        "x "
        + "".join(data.draw(st.sampled_from([w, w.upper()])) + data.draw(gaps) for w in words)
        + "y"
    )
    with patch.object(leakage, "_AT_ONCE", data.draw(st.sampled_from([1, 2, 3, 100]))):
        assert purge(text.split("\n"), [" ".join(words)]) == (("x", "y"), 1)


def test_a_model_of_other_sentences_with_the_same_words_is_no_leak():
    alphabet, said = Alphabet(["", " ", *"ABCDEF"]), ["A b c, d e f."]
    assert overlap(NgramModel.train(["f a b c d e f"], 3), said, alphabet).is_leak
    assert overlap(NgramModel.train(said, 3), said, alphabet).is_leak
    assert overlap(
        NgramModel.train(["a B c, D e f.", "A b C"], 3), ["a b c d e f"], alphabet
    ).is_leak
    assert not overlap(NgramModel.train(["a b c", "d e f", "b c d"], 3), said, alphabet).is_leak


def planted(error_rates, clips=60):
    """Each decoder misses each word with its own probability."""
    rng, words, scored = np.random.default_rng(0), np.array([*"abcdefghij"]), []
    for number in range(clips):
        texts = {
            n: " ".join(np.where(rng.random(10) < p, "x", words)) for n, p in error_rates.items()
        }
        errors = {name: count_errors(" ".join(words), text) for name, text in texts.items()}
        scored.append(
            Utterance(Clip(str(number), Path(), ""), Path(), " ".join(words), texts, errors)
        )
    return Evaluation(
        "planted", scored, [], "wer", "", [], None, frozenset(), None, [], False, False
    )


def test_the_advice_claims_only_what_the_intervals_show():
    clear = planted({"greedy": 0.3, "5-gram": 0.1, "open-vocab": 0.1})
    change = clear.change("5-gram", "greedy", "wer")
    assert change.low < -20 < change.high < -10
    assert advise(clear).sentences[0].startswith("Use ")
    assert "cannot tell it apart from" in advise(clear).sentences[-1]
    assert "No decoder is clearly" in advise(planted({"greedy": 0.2, "beam": 0.2})).sentences[0]
    assert "usable yet" in advise(planted({"greedy": 0.9, "beam": 0.7})).sentences[0]
    assert advise(replace(planted({"greedy": 0.3, "custom": 0}), tainted=True)).decoder == "greedy"
