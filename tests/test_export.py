import html
import json
import subprocess
import sys

import numpy as np
import pympi
import pysubs2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid

from phomp.core.errors import PhompError
from phomp.speech.corpus import load_corpus
from phomp.speech.export import FORMATS, save_transcripts
from phomp.speech.hypothesis import Word, written
from phomp.speech.phrases import cut_phrases, joined, subtitle_lines, word_spans

GREEDY = [Word("ŋá", 0.1, 0.4, 0.5), Word("tʰa˥˩", 0.5, 0.9, 0.75), Word("ọ̀kọ́", 2, 2.5, 1)]
HEARD = {"greedy": GREEDY, "5-gram": [Word("ŋátʰa", 0.1, 0.9, 0.25)]}
TIERS = {
    "greedy": [(100, 900, "ŋá tʰa˥˩"), (2000, 2500, "ọ̀kọ́")],
    "greedy words": [(100, 400, "ŋá"), (500, 900, "tʰa˥˩"), (2000, 2500, "ọ̀kọ́")],
    "5-gram": [(100, 900, "ŋátʰa")],
    "5-gram words": [(100, 900, "ŋátʰa")],
}


def saved(folder, heard):
    paths = save_transcripts(heard, folder / "a tale.v1.wav", 3, folder / "out", FORMATS, "greedy")
    return dict(zip(FORMATS, paths, strict=True))


def praat_tiers(path):
    return {
        tier.name: [(round(a * 1000), round(b * 1000), text) for a, b, text in tier.entries]
        for tier in textgrid.openTextgrid(path, False, "error").tiers
    }


def elan_tiers(path):
    document = pympi.Eaf(path)
    return {name: document.get_annotation_data_for_tier(name) for name in document.tiers}


def cues(path):
    return pysubs2.load(str(path), format_=path.suffix[1:])


def test_each_format_is_read_back_by_its_own_library(tmp_path):
    files = saved(tmp_path, HEARD)
    assert praat_tiers(files["textgrid"]) == elan_tiers(files["eaf"]) == TIERS
    for kind in ("srt", "vtt"):
        assert [(cue.start, cue.end, cue.text) for cue in cues(files[kind])] == TIERS["greedy"]
    assert files["vtt"].read_text("utf-8").startswith("WEBVTT\n")
    assert files["txt"].read_text("utf-8") == "ŋá tʰa˥˩\nọ̀kọ́\n"
    transcripts = json.loads(files["json"].read_bytes())["transcripts"]
    assert {name: [Word(**w) for w in each["words"]] for name, each in transcripts.items()} == HEARD
    assert transcripts["greedy"]["phrases"][1] == {"text": "ọ̀kọ́", "start_s": 2, "end_s": 2.5}


def spoken(text):
    """The words of a text whose characters take 0.2 s each."""
    labels = sorted(set(text))
    columns = np.array([labels.index(char) for char in text])
    log_probs = np.eye(len(labels))[columns] - 1
    return written(columns, np.arange(len(text)), 0, log_probs, labels).align(0.2)


def test_a_script_without_spaces_is_timed_by_the_character(tmp_path):
    mixed = "ที่นี่ 用GPT写。 ok"
    assert [word.text for word in spoken(mixed)] == ["ที่", "นี่", "用", "GPT", "写。", "ok"]
    assert saved(tmp_path, {"greedy": spoken(mixed)})["txt"].read_text("utf-8") == mixed + "\n"
    text = "今天天气很好" * 100
    files = saved(tmp_path, {"greedy": spoken(text)})
    assert json.loads(files["json"].read_bytes())["transcripts"]["greedy"]["text"] == text
    assert "".join(cue.text for cue in cues(files["srt"])) == text
    assert max(cue.duration for cue in cues(files["srt"])) <= 7000
    assert praat_tiers(files["textgrid"])["greedy words"][-1] == (119_800, 120_000, "好")
    assert subtitle_lines(word_spans(spoken(text[:60]))) == [text[:30], text[30:60]]


def test_the_elan_file_finds_its_recording_after_both_have_moved(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "a tale.v1.wav").touch()
    file = saved(tmp_path / "old", HEARD)["eaf"]
    assert pympi.Eaf(file).media_descriptors[0]["MEDIA_URL"].endswith("old/a%20tale.v1.wav")
    moved = (tmp_path / "old").rename(tmp_path / "new")
    clips = load_corpus(moved / "out" / file.name, tier="5-gram").clips
    assert [(clip.path, clip.sentence) for clip in clips] == [(moved / "a tale.v1.wav", "ŋátʰa")]


@pytest.mark.parametrize("text", ["<unk>", "<i>a</i>", r"{\an8}a\Nb", 'a"b""', "&amp;", "-->"])
def test_markup_stays_text(tmp_path, text):
    files = saved(tmp_path, {"greedy": [Word(text, 0, 1, 1)]})
    for tiers in (praat_tiers(files["textgrid"]), elan_tiers(files["eaf"])):
        assert tiers["greedy"] == [(0, 1000, text)]
    assert cues(files["srt"])[0].text.replace("\u2060", "") == text
    assert html.unescape(cues(files["vtt"])[0].text).replace("\u2060", "") == text
    assert files["srt"].read_text("utf-8").count("-->") == 1


def test_empty_transcripts(tmp_path):
    files = saved(tmp_path, {"greedy": []})
    nothing = {"greedy": [], "greedy words": []}
    assert praat_tiers(files["textgrid"]) == elan_tiers(files["eaf"]) == nothing
    assert len(cues(files["srt"])) == len(cues(files["vtt"])) == 0
    assert json.loads(files["json"].read_bytes())["transcripts"]["greedy"]["text"] == ""


def test_words_that_overlap_lack_a_length_or_overrun_are_all_kept(tmp_path):
    words = [Word("a\x01", 0, 0, 1), Word("b", 0, 2, 1), Word("c", 1.9, 3.02, 1)]
    files = saved(tmp_path, {"greedy": words})
    for tiers in (praat_tiers(files["textgrid"]), elan_tiers(files["eaf"])):
        assert tiers["greedy words"] == [(0, 1, "a"), (1, 2000, "b"), (2000, 3020, "c")]


def test_nothing_is_overwritten_or_written_for_a_bad_request(tmp_path):
    audio = tmp_path / "story.wav"
    (by_hand := tmp_path / "story.TextGrid").write_text("mine")
    for formats, decoder in ((["txt", "doc"], "greedy"), (["txt"], "beam")):
        with pytest.raises(PhompError, match="Choose from"):
            save_transcripts(HEARD, audio, 3, tmp_path, formats, decoder)
    assert list(tmp_path.iterdir()) == [by_hand]
    paths = save_transcripts(HEARD, audio, 3, tmp_path, ["txt", "TextGrid"], "5-gram")
    assert [path.name for path in paths] == ["story-2.txt", "story-2.TextGrid"]
    assert (paths[0].read_text("utf-8"), by_hand.read_text()) == ("ŋátʰa\n", "mine")


@settings(max_examples=50)
@given(st.lists(st.tuples(st.integers(1, 20), st.integers(0, 520)), min_size=20, max_size=80))
def test_cues_keep_every_word_and_can_be_read(lengths_and_gaps):
    words, time_s = [], 0
    for length, gap_ms in lengths_and_gaps:
        start_s = time_s + gap_ms / 1000
        words.append(Word("x" * length, start_s, time_s := start_s + length / 10, 1))
    phrases = cut_phrases(word_spans(words))
    assert [span.text for phrase in phrases for span in phrase] == [word.text for word in words]
    for phrase in phrases:
        assert max(map(len, subtitle_lines(phrase))) <= 42
        assert joined(phrase).end_ms - joined(phrase).start_ms <= 7000


def test_the_list_of_formats_loads_no_writer():
    code = "import sys, phomp.speech.export; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "praatio", "pympi", "pysubs2"}.intersection(loaded)
