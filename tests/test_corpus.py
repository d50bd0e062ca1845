import gzip
import json
import shutil
import unicodedata
import wave
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pympi
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid

from phomp.core.errors import PhompError
from phomp.speech.corpus import (
    Clip,
    Skipped,
    archive,
    clean_as_paper,
    fingerprint,
    list_tiers,
    load_corpus,
    read_clips,
    samples,
    split_clips,
    unpack,
)

IPA = "tʰa˥˩ ŋ̩̀ ọ̀kọ́ ʔaː"


def record(folder, *names):
    """Three seconds at 1 kHz, in which each sample is ten times its position."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(folder / name), "wb") as file:
            file.setparams((1, 2, 1000, 0, "NONE", ""))
            file.writeframes((10 * np.arange(3000)).astype("<i2").tobytes())


def write(path, *lines, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines), encoding)
    return path


def praat(path, tiers, form="long_textgrid", end_s=3):
    grid = textgrid.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, end_s))
    grid.save(str(path), form, includeBlankSpaces=True)
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in members.items():
            file.writestr(name, data)
    return path


def fields(corpus, *names):
    return [tuple(getattr(clip, name) for name in names) for clip in corpus.clips]


def test_a_common_voice_release_gives_each_clip_once(tmp_path):
    release = tmp_path / "fi"
    record(release / "clips", "a.mp3", "b.mp3", "c.mp3", "d.mp3")
    tables = {"train": "a", "dev": "b", "test": "c", "validated": "abc", "invalidated": "d"}
    for name, clips in tables.items():
        rows = (f'id{clip}\t{clip}.mp3\t"No, {clip}' for clip in clips)
        write(release / f"{name}.tsv", "client_id\tpath\tsentence", *rows)
    write(release / "clip_durations.tsv", "clip\tduration[ms]", "a.mp3\t3000")
    corpus = load_corpus(release)
    assert sorted(fields(corpus, "id", "sentence", "speaker", "split")) == [
        ("a.mp3", '"No, a', "ida", "train"),
        ("b.mp3", '"No, b', "idb", "dev"),
        ("c.mp3", '"No, c', "idc", "test"),
    ]
    assert (corpus.name, corpus.skipped, corpus.has_own_split) == ("fi", (), True)
    lone = load_corpus(release / "test.tsv")
    assert (lone.name, fields(lone, "id", "split")) == ("fi", [("c.mp3", "test")])
    assert not load_corpus(release / "validated.tsv").has_own_split


def test_a_small_common_voice_release_says_what_it_leaves_out(tmp_path):
    record(tmp_path / "clips", *(f"{name}.mp3" for name in "abcd"))
    for name, clips in {"train": "a", "dev": "", "test": "b", "validated": "abcd"}.items():
        write(tmp_path / f"{name}.tsv", "path\tsentence", *(f"{clip}.mp3\tso" for clip in clips))
    corpus = load_corpus(tmp_path)
    assert fields(corpus, "id", "split") == [("b.mp3", "test"), ("a.mp3", "train")]
    assert "dev.tsv has no rows" in corpus.note and "2 clips of validated.tsv" in corpus.note
    for name in ("train", "test"):
        write(tmp_path / f"{name}.tsv", "path\tsentence")
    assert len(load_corpus(tmp_path).clips) == 4


@pytest.mark.parametrize(
    "stray",
    [b"recording,transcript\na.wav,a.txt", b"file,text\nmap.png,A map", b"\xd0\xcf\0\0\0\1" * 30],
)
def test_a_stray_table_does_not_displace_the_transcripts(tmp_path, stray):
    record(tmp_path, "a.wav")
    write(tmp_path / "a.txt", "real words")
    (tmp_path / "notes.csv").write_bytes(stray)
    assert fields(load_corpus(tmp_path), "sentence") == [("real words",)]
    write(tmp_path / "clips.tsv", "path\ttext", 'a.wav\t"two', '""lines"""')
    corpus = load_corpus(tmp_path)
    assert fields(corpus, "sentence") == [('two "lines"',)] and "1 transcript" in corpus.note


@pytest.mark.parametrize(
    ("page", "texts"),
    [
        ("1252", ["ça va très bien", "où est la clé", "à côté", "è"]),
        ("1252", ["mañana"]),
        ("1251", ["мы идём домой сегодня вечером", "я"]),
    ],
)
def test_one_code_page_is_guessed_for_a_corpus(tmp_path, page, texts):
    for number, text in enumerate(texts):
        record(tmp_path, f"{number}.wav")
        write(tmp_path / f"{number}.txt", text, encoding=f"cp{page}")
    record(tmp_path, "grid.wav", "unicode.wav")
    grid = praat(tmp_path / "grid.TextGrid", {"tx": [(0, 1, texts[0])]})
    write(grid, grid.read_text("utf-8"), encoding=f"cp{page}")
    write(tmp_path / "unicode.txt", IPA)
    corpus = load_corpus(tmp_path)
    assert [clip.sentence for clip in corpus.clips] == [texts[0], *texts, IPA]
    assert f"read as Windows-{page}" in corpus.note


def test_a_code_page_in_doubt_is_refused(tmp_path):
    record(tmp_path, "a.wav")
    write(tmp_path / "a.txt", "bà tè kú", encoding="cp1252")
    with pytest.raises(PhompError, match=r"a\.txt is not in Unicode.*Save it as UTF-8"):
        load_corpus(tmp_path)


def test_tier_names_in_several_files(tmp_path):
    record(tmp_path, "a.wav", "b.wav")
    praat(tmp_path / "a.TextGrid", {"text": [(0, 1, "ba")]})
    praat(tmp_path / "b.TextGrid", {"Text": [(0, 1, "di")]})
    assert fields(load_corpus(tmp_path), "sentence", "speaker") == [("ba", ""), ("di", "")]
    praat(tmp_path / "a_english.TextGrid", {"gloss": [(0, 1.1, "dog")]})
    with pytest.raises(PhompError, match="--tier"):
        load_corpus(tmp_path)
    assert fields(load_corpus(tmp_path, tier="gloss"), "sentence") == [("dog",)]


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_any_time_and_label_that_praat_writes(tmp_path, form):
    record(tmp_path, "a.wav")
    label = 'an item [sic] ! "IntervalTier" 3'
    grid = praat(tmp_path / "a.TextGrid", {"tx": [(0.25, 0.5, "early"), (0.5, 1, label)]}, form)
    write(grid, grid.read_text().replace("0.5", "6.25e-05").replace("0.25", "-0.5"))
    corpus = load_corpus(grid)
    assert fields(corpus, "sentence", "start_s", "end_s") == [(label, 6.25e-05, 1)]
    assert "at -0.5 s" in corpus.skipped[0].reason


def test_every_row_of_spontaneous_speech_is_a_clip_or_is_named(tmp_path):
    record(tmp_path / "audios", *(f"{name}.mp3" for name in "abcde"))
    table = write(
        tmp_path / "ss-corpus-aln.tsv",
        "client_id\taudio_file\tprompt\ttranscription\tsplit",
        f"1\ta.mp3\tWhy?\t{IPA}\tTraining",
        "2\tb.mp3\tWhy?\tso\tvalidation",
        "2\tc.mp3\tWhy?\t\tdev",
        "2\tgone.mp3\tWhy?\tso\tdev",
        "2\t\tWhy?\tso\tdev",
        "2\ta.mp3\tWhy?\tagain\tdev",
        "2\td.mp3\tWhy?\tso\t",
        "2\te.mp3\tWhy?\tso\tspare",
    )
    corpus = load_corpus(table)
    assert (corpus.name, fields(corpus, "sentence", "split")) == (
        "ss-corpus-aln",
        [(IPA, "train"), ("so", "dev")],
    )
    names = ["c.mp3", "gone.mp3", "ss-corpus-aln.tsv, row 5", "a.mp3", "d.mp3", "e.mp3"]
    assert [each.name for each in corpus.skipped] == names


def test_clips_that_are_not_held_out_train(tmp_path):
    record(tmp_path, "a.wav", "b.wav")
    table = write(tmp_path / "t.csv", "file,text,split", "a.wav,a,", "b.wav,b,TEST")
    assert fields(load_corpus(table), "split") == [("train",), ("test",)]


def test_nemo_manifests_and_audiofolders(tmp_path):
    record(tmp_path, "train/a.wav", "test/a.wav")
    for split in ("train", "test"):
        write(tmp_path / split / "metadata.csv", "file_name,transcription", f"a.wav,{split} text")
    assert fields(load_corpus(tmp_path), "id", "sentence", "split") == [
        ("test/a.wav", "test text", "test"),
        ("train/a.wav", "train text", "train"),
    ]
    rows = [
        {"audio_filepath": "/gone/train/a.wav", "text": "one", "offset": 1, "duration": 0.5},
        {"audio_filepath": "test/a.wav", "text": "two", "duration": 3},
        {"audio_filepath": "train/a.wav"},
    ]
    corpus = load_corpus(write(tmp_path / "val_manifest.json", *map(json.dumps, rows)))
    assert fields(corpus, "start_s", "end_s", "split") == [(1, 1.5, "dev"), (None, None, "dev")]
    assert corpus.skipped == (Skipped("train/a.wav", "It has no text."),)
    with pytest.raises(PhompError, match="one object a line"):
        load_corpus(write(tmp_path / "list.json", json.dumps(rows)))


@pytest.mark.parametrize(
    "link",
    [r"Audio\é.wav", r"C:\Users\me\audio\é.wav", "/old/audio/é.WAV", "é", "../fi/audio/é.wav"],
)
def test_paths_from_another_computer(tmp_path, link):
    name = unicodedata.normalize("NFD", "fi/audio/é.wav")
    record(tmp_path, name)
    lines = ("My clips", "File Name;Text", f"{link};{unicodedata.normalize('NFD', IPA)}")
    table = write(tmp_path / "fi" / "manifest.csv", *lines, encoding="utf-16")
    assert fields(load_corpus(table), "path", "sentence") == [(tmp_path / name, IPA)]


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("Start (s),End (s)", "0.5,1"),
        ("Begin Time - ss.msec,End Time - ss.msec", "0.500,1.000"),
        ("start_ms,End [ms]", "500,1000"),
        ("onset,offset", "0.5,1"),
        ("offset,Duration - msec", "0.5,500"),
        ("onset,stop_type,tmin,tmax,start_date", "gl,velar,0.5,1,2020"),
    ],
)
def test_time_columns_as_other_programs_name_them(tmp_path, header, times):
    record(tmp_path, "a.wav")
    table = write(tmp_path / "t.csv", f"path,text,Speaker name,{header}", f"a.wav,ha,Ana,{times}")
    assert fields(load_corpus(table), "speaker", "start_s", "end_s") == [("Ana", 0.5, 1)]


def test_a_table_that_cannot_be_used_is_named(tmp_path):
    record(tmp_path, "a.wav")
    write(tmp_path / "t.csv", "path,text,start,end_frame", "a.wav,ha,0,50")
    with pytest.raises(PhompError, match=r"unit of the column .end_frame"):
        load_corpus(tmp_path)
    write(tmp_path / "t.csv", "Sound,Finnish", "a.wav,ha")
    with pytest.raises(PhompError, match=r"t\.csv: It has no header"):
        load_corpus(tmp_path)
    write(tmp_path / "README.txt", "path, sentence", "By Ana, Ben, and Cho.")
    write(tmp_path / "from Excel.txt", "path\ttext", "a.wav\tha", encoding="utf-16")
    assert fields(load_corpus(tmp_path), "sentence") == [("ha",)]


def test_a_corrected_draft_is_neither_lost_nor_doubled(tmp_path):
    record(tmp_path, "elsewhere/a.wav", "corpus/a.wav")
    elan = pympi.Eaf()
    elan.add_linked_file((tmp_path / "elsewhere/a.wav").as_uri(), "../elsewhere/a.wav")
    elan.add_annotation("default", 0, 1000, "corrected")
    elan.to_file(tmp_path / "corpus/a.eaf")
    praat(tmp_path / "corpus/a.TextGrid", {"default": [(0, 1, "draft")]})
    with pytest.raises(PhompError, match=r"a\.TextGrid and a\.eaf differ"):
        load_corpus(tmp_path / "corpus")
    praat(tmp_path / "corpus/a.TextGrid", {"default": [(0, 1, "corrected")]})
    assert fields(load_corpus(tmp_path / "corpus"), "id") == [("a.wav#0-1",)]


def test_a_missing_recording_is_not_replaced_by_a_namesake(tmp_path):
    record(tmp_path, "1.wav", "ana/2.wav", "ben/3.wav")
    for name in ("ana/2", "ana/3", "ben/3"):
        write(tmp_path / f"{name}.txt", name)
    assert fields(load_corpus(tmp_path), "id", "sentence") == [
        ("ana/2.wav", "ana/2"),
        ("ben/3.wav", "ben/3"),
    ]
    with pytest.raises(PhompError, match=r"ana/1\.wav: Its recording is missing"):
        load_corpus(write(tmp_path / "t.csv", "path,text", "ana/1.wav,a"))


def test_a_folder_of_text_files(tmp_path):
    record(tmp_path, "train/ana/1.wav", "train/ana/2.wav", "train/ana/3.wav", "dev/wav/4.WAV")
    write(tmp_path / "train/ana/1.lab", "two", "lines", encoding="utf-16")
    write(tmp_path / "train/ana/2.txt", "")
    write(tmp_path / "dev/texts/4.txt", IPA)
    write(tmp_path / "dev/texts/._4.txt", "litter")
    write(tmp_path / "speakers.csv", "name,age", "ana,40")
    corpus = load_corpus(tmp_path)
    assert fields(corpus, "sentence", "speaker", "split") == [
        (IPA, "", "dev"),
        ("two lines", "ana", "train"),
    ]
    assert corpus.skipped == (
        Skipped("train/ana/2.wav", "It has no text."),
        Skipped("train/ana/3.wav", "It has no transcript."),
    )


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_textgrids_and_the_choice_of_tier(tmp_path, form):
    record(tmp_path, "talk.wav")
    tiers = {"Ana": [(0.5, 1, IPA)], "Ben": [(1, 2.25, 'a "b"')], "notes": []}
    grid = praat(tmp_path / "talk_checked.TextGrid", tiers, form)
    write(grid, grid.read_text("utf-8"), encoding="utf-16")
    assert list_tiers(tmp_path) == ["Ana", "Ben"]
    for tier in (None, "Cy", "Ana,Cy"):
        with pytest.raises(PhompError, match="“Ana”, “Ben”"):
            load_corpus(grid, tier=tier)
    assert fields(load_corpus(grid, tier="ana, Ben"), "id", "sentence", "speaker") == [
        ("talk.wav#0.5-1", IPA, "Ana"),
        ("talk.wav#1-2.25", 'a "b"', "Ben"),
    ]
    write(grid, grid.read_text("utf-16").partition('"a ')[0])
    with pytest.raises(PhompError, match="cut off"):
        load_corpus(grid, tier="Ana")


def test_elan_reference_tiers_and_a_stale_link(tmp_path):
    record(tmp_path, "my tape.wav")
    document = pympi.Eaf()
    document.add_linked_file("file:///C:/old/my%20tape.wav", time_origin=500)
    document.add_tier("ref")
    document.add_annotation("ref", 0, 1000, "001")
    document.add_tier("tx", parent="ref", part="Ana")
    document.add_ref_annotation("tx", "ref", 1, IPA)
    document.add_tier("words", parent="tx")
    for word in ("one", "two"):
        document.tiers["words"][1][f"a{word}"] = (*document.tiers["tx"][1], word, None, None)
    document.add_tier("parts", parent="ref")
    start, end, *_ = next(iter(document.tiers["ref"][0].values()))
    unaligned = document.generate_ts_id()
    document.tiers["parts"][0].update(
        a8=(start, unaligned, "x", None), a9=(unaligned, end, "y", None)
    )
    document.to_file(file := tmp_path / "story.eaf")
    assert list_tiers(file) == ["ref", "tx", "words", "parts"]
    for tier, text, speaker in (("tx", IPA, "Ana"), ("words", "one two", ""), ("parts", "x y", "")):
        clips = fields(load_corpus(file, tier=tier), "id", "sentence", "speaker")
        assert clips == [("my tape.wav#0.5-1.5", text, speaker)]


def test_real_corpora(corpus):
    finnish = load_corpus(corpus / "speech/fi/manifest.tsv")
    assert (finnish.name, len(finnish.split("train")), len(finnish.split("dev"))) == ("fi", 70, 30)
    long, short = (
        load_corpus(
            corpus / f"formats/textgrid/michaelandsickmichael{end}.TextGrid", tier="michael"
        )
        for end in ("", "_short_tg")
    )
    assert long.clips == short.clips and len(long.clips) == 3


def test_stretches_are_cut_from_one_decoding_and_broken_clips_are_named(tmp_path, monkeypatch):
    record(tmp_path, "a.wav")
    write(tmp_path / "b.wav", "not sound")
    rows = [
        "a.wav;x;0,5;1",
        "b.wav;x;;",
        "a.wav;x;0:02;",
        "a.wav;x;2;9",
        "a.wav;x;2;1",
        "a;x;nan;1",
    ]
    corpus = load_corpus(write(tmp_path / "t.csv", "path;text;start;end", *rows))
    assert [each.name for each in corpus.skipped] == ["a.wav, row 5", "a, row 6"]
    decoded, read = [], samples.read_audio
    monkeypatch.setattr(
        samples, "read_audio", lambda *a, **k: decoded.append(a[0].name) or read(*a, **k)
    )
    sounds = {clip.id: sound for clip, sound in read_clips(corpus.clips, 1000)}
    assert decoded == ["a.wav", "b.wav"]
    np.testing.assert_allclose(sounds["a.wav#0.5-1"] * 2**15, 10 * np.arange(500, 1000))
    assert len(sounds["a.wav#2-"]) == 1000
    assert "ends at 3.0 s" in sounds["a.wav#2-9"].reason and "damaged" in sounds["b.wav"].reason


def test_a_fingerprint_follows_the_bytes_and_the_stretch(tmp_path):
    record(tmp_path, "a.wav", "other/b.wav")
    first, copy = Clip("a", tmp_path / "a.wav", "x"), Clip("b", tmp_path / "other/b.wav", "y")
    assert fingerprint(first) == fingerprint(copy)
    assert fingerprint(first) != fingerprint(Clip("a", first.path, "x", start_s=0, end_s=1))
    write(copy.path, "changed")
    assert fingerprint(first) != fingerprint(copy)


@given(st.lists(st.sampled_from(["", *"abcde"]), min_size=2, max_size=40), st.integers(0, 9))
def test_a_split_is_a_partition_whatever_the_order(speakers, seed):
    clips = [Clip(str(n), Path(str(n)), "x", speaker) for n, speaker in enumerate(speakers)]
    rest, held_out = split_clips(clips, 0.3, seed)
    assert rest and held_out and sorted(rest + held_out, key=clips.index) == clips
    assert len(held_out) <= 0.45 * len(clips) + 1
    assert split_clips(clips[::-1], 0.3, seed)[1] == held_out[::-1]


def test_a_seeded_split_holds_out_whole_speakers_where_it_can(tmp_path):
    record(tmp_path, *(f"{n}.wav" for n in range(20)))
    for speakers, note in ((10, "No speaker is on both"), (1, "some are shared")):
        rows = (f"{n}.wav,x,s{n % speakers}" for n in range(20))
        table = write(tmp_path / "t.csv", "path,text,speaker", *rows)
        corpus = load_corpus(table)
        assert len(corpus.split("dev")) == 6 and note in corpus.note
        assert corpus == load_corpus(table) and corpus.clips != load_corpus(table, seed=1).clips


def test_the_papers_cleanup(tmp_path):
    record(tmp_path, "a.wav", "b.wav")
    table = write(tmp_path / "t.tsv", "path\ttext", "a.wav\t¿Sí,  <um> Ana? No.", "b.wav\t[noise]")
    corpus = load_corpus(table, paper_cleanup=True)
    assert fields(corpus, "sentence") == [("Sí Ana No.",)] and corpus.skipped[0].name == "b.wav"
    assert clean_as_paper(f"[{IPA}] n'a-b") == f"{IPA} n'a-b"


def test_a_zip_from_a_mac(tmp_path):
    record(tmp_path, "a.wav")
    members = {"c/XX.wav": (tmp_path / "a.wav").read_bytes(), "c\\é.txt": IPA, "__MACOSX/c/x": ""}
    file = zipped(tmp_path / "Tales.zip", members)
    file.write_bytes(file.read_bytes().replace(b"XX.wav", "é.wav".encode()))  # not marked as UTF-8
    corpus = load_corpus(file)
    assert (corpus.name, fields(corpus, "id", "sentence")) == ("Tales", [("é.wav", IPA)])
    assert corpus == load_corpus(file) and not corpus.skipped
    assert unpack(file, tmp_path / "out") == tmp_path / "out/Tales/c"
    with pytest.raises(PhompError, match="exists already"):
        unpack(file, tmp_path / "out")


@pytest.mark.parametrize("name", ["../x.txt", "a\\..\\..\\x.txt", "{}/x.txt", "C:x.txt"])
def test_a_zip_cannot_write_outside_its_folder(tmp_path, name):
    file = zipped(tmp_path / "c.zip", {"fine.txt": "", name.format(tmp_path): ""})
    with pytest.raises(PhompError, match="outside its folder"):
        unpack(file, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("fault", ["MAX_ZIP_FILES", "MAX_UNPACKED_GB", "damaged"])
def test_a_refused_zip_leaves_nothing(tmp_path, monkeypatch, fault):
    file = zipped(tmp_path / "c.zip", {"a.txt": "a", "second.txt": "b"})
    if fault == "damaged":
        file.write_bytes(file.read_bytes().replace(b"second", b"secant", 1))
    else:
        monkeypatch.setattr(archive, fault, 0)
    with pytest.raises(PhompError, match="damaged" if fault == "damaged" else "limit"):
        unpack(file, tmp_path)
    assert list(tmp_path.iterdir()) == [file]


def test_a_servers_limit_covers_all_the_text_in_a_zip(tmp_path, monkeypatch):
    monkeypatch.setattr(archive.SizeLimit, "text", 1)
    halves = zipped(tmp_path / "a.zip", {f"{n}.txt": "ha " * 200_000 for n in range(2)})
    with pytest.raises(PhompError, match="more than 1 MB of text"):
        unpack(halves, tmp_path / "out", max_gb=1)
    with pytest.raises(PhompError, match="is gzipped"):
        unpack(zipped(tmp_path / "b.zip", {"a.txt": gzip.compress(b"ha")}), tmp_path, max_gb=1)


def test_a_confined_corpus_cannot_point_outside_its_folder(tmp_path):
    record(tmp_path, "private.wav", "c/own.wav")
    private = tmp_path / "private.wav"
    (tmp_path / "c/link.wav").symlink_to(private)
    links = ("own.wav", private, "../private.wav", "../PRIVATE", "link.wav")
    table = write(tmp_path / "c/t.csv", "path,text", *(f"{link},x" for link in links))
    assert private in [clip.path for clip in load_corpus(table).clips]
    (tmp_path / "c/link.wav").rename(tmp_path / "link.wav")
    file = shutil.make_archive(tmp_path / "c", "zip", tmp_path / "c")
    (tmp_path / "link.wav").rename(tmp_path / "c/link.wav")
    for corpus in (load_corpus(table, confined=True), load_corpus(file)):
        assert fields(corpus, "id") == [("own.wav",)] and len(corpus.skipped) == 4
    document = pympi.Eaf()
    document.add_linked_file(private.as_uri())
    document.add_annotation("default", 0, 1000, "x")
    document.to_file(elan := tmp_path / "c/story.eaf")
    assert fields(load_corpus(elan), "path") == [(private,)]
    with pytest.raises(PhompError, match="recording is missing"):
        load_corpus(elan, confined=True)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    record(folder, "a.wav")
    document = pympi.Eaf()
    document.add_linked_file("a.wav")
    document.add_annotation("default", 0, 1000, IPA)
    document.to_file(folder / "a.eaf")
    files = [
        folder / "a.eaf",
        praat(folder / "a.TextGrid", {"tx": [(0, 1, IPA)]}),
        write(folder / "a.csv", "path,text,start,end", f"a.wav,{IPA},0,1"),
        write(folder / "a.jsonl", json.dumps({"path": "a.wav", "text": IPA})),
        zipped(folder / "a.zip", {"a.wav": "", "a.txt": IPA}),
    ]
    return {file: file.read_bytes() for file in files}


@settings(max_examples=200)
@given(data=st.data())
def test_a_damaged_source_loads_or_is_refused_plainly(sources, data):
    file = data.draw(st.sampled_from(list(sources)))
    at = data.draw(st.integers(0, len(sources[file])))
    resumed = at + data.draw(st.sampled_from([0, 1, 5, 10**6]))
    file.write_bytes(
        sources[file][:at] + data.draw(st.binary(max_size=3)) + sources[file][resumed:]
    )
    try:
        clips = load_corpus(file).clips
    except PhompError as error:
        assert file.name in str(error) or "zip" in str(error)
    else:
        assert clips and all(clip.path.is_file() and clip.sentence for clip in clips)


@pytest.mark.parametrize("form", ["table", "texts", "tiers"])
def test_a_corpus_can_be_cancelled_at_any_step_and_then_read_whole(tmp_path, form):
    names = [f"{number}.wav" for number in range(3)]
    record(folder := tmp_path / "field", *names)
    if form == "table":
        write(folder / "list.csv", "path,sentence", *(f"{name},aba" for name in names))
    for name in names * (form != "table"):
        stem = folder / name.removesuffix(".wav")
        if form == "texts":
            write(stem.with_suffix(".txt"), "aba")
        else:
            praat(stem.with_suffix(".TextGrid"), {"words": [(0, 1, "aba")]})
    packed = shutil.make_archive(str(folder), "zip", folder)
    messages = []

    def cancel_at_a_new_step(message, share):
        if message not in messages:
            messages.append(message)
            raise KeyboardInterrupt

    corpus = None
    while not corpus:
        with suppress(KeyboardInterrupt):
            corpus = load_corpus(packed, progress=cancel_at_a_new_step)
    assert [clip.sentence for clip in corpus.clips] == ["aba"] * 3
    reading = {"table": "list.csv", "texts": "the transcripts", "tiers": "the tiers"}[form]
    assert {"Unpacking", f"Reading {reading}"} <= set(messages)


@pytest.mark.parametrize(
    ("folders", "speakers"),
    [
        (["ana/day1", "ana/day2", "ben/day1"], ["ana", "ana", "ben"]),
        (["trip/ana/wav", "trip/ben/wav"], ["ana", "ben"]),
        (["Ana", "Dev", "Val"], ["Ana", "Dev", "Val"]),
        (["Dev/ana", "Train/ben"], ["ana", "ben"]),
    ],
)
def test_folders_name_each_voice_once(tmp_path, folders, speakers):
    for folder in folders:
        record(tmp_path, f"{folder}/1.wav")
        write(tmp_path / folder / "1.txt", "aba")
    corpus = load_corpus(tmp_path)
    assert [clip.speaker for clip in corpus.clips] == speakers
    assert corpus.has_own_split == ("Train/ben" in folders)
    assert f"name the speakers, as “{speakers[0]}”" in corpus.note


def test_a_textgrid_takes_a_recording_of_a_like_name_only_if_it_is_as_long(tmp_path):
    record(tmp_path, "ana.wav")
    for name, end_s in (("ana_frog", 2), ("ana_frog_story", 9), ("ana_checked_twice", 3)):
        praat(tmp_path / f"{name}.TextGrid", {"words": [(0, 1, name)]}, end_s=end_s)
    corpus = load_corpus(tmp_path)
    assert fields(corpus, "sentence") == [("ana_checked_twice",)]
    assert "ana_checked_twice.TextGrid with ana.wav" in corpus.note


def test_real_textgrids_and_a_table_without_its_recordings(corpus):
    for name, tier, clips in (("bobby_words", "word", 4), ("mary", "phone", 14)):
        assert (
            len(load_corpus(corpus / f"formats/textgrid/{name}.TextGrid", tier=tier).clips) == clips
        )
    with pytest.raises(PhompError, match="Its recording is missing"):
        load_corpus(corpus / "formats/commonvoice_validated.tsv")
