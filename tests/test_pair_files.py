import json

import pytest

from phomp import MinimalPair, PhompError, load_pairs
from phomp.core.tables import read_lines, read_sentences, write_table
from phomp.symbolism.pair_files import save_pairs

TABLE = 'left,control,treatment,right\nThe café’s,glim,snim,"shone, then went."\nA,b,c,d\n'
EXPECTED = ["The café's {glim/snim} shone, then went.", "A {b/c} d"]


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.encode(),
        TABLE.encode("cp1252"),
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", "\t").replace("\t then", ", then").encode("utf-16"),
        TABLE.replace(",", ";").replace("; then", ", then").replace('"', "").encode(),
        ("My pairs,,,\n\n" + TABLE.replace("left,control", "Left, CONTROL") + ",,,\n").encode(),
        TABLE.replace("left", "Left context").replace("right", "Right context").encode(),
        ("Pairs: control, treatment, pair;\npair\n" + "\n".join(EXPECTED)).encode(),
        ("Pair\n\nid;pair\n1;" + "\n2;".join(EXPECTED)).encode(),
        b'control,treatment,sentence\nglim,snim,"The caf\xe9\'s {} shone, then went."\nb,c,A {} d',
        TABLE.replace("é", "e\u0301").encode(),
        "\n".join(json.dumps({"Pair": pair}) for pair in EXPECTED).encode(),
    ],
)
def test_a_table_as_people_save_it(tmp_path, saved):
    (tmp_path / "pairs.csv").write_bytes(saved)
    assert [str(pair) for pair in load_pairs(tmp_path / "pairs.csv")] == EXPECTED


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Сегодня хорошая погода.", "cp1251"), ("Hän söi päärynän yöllä.", "cp1252")],
)
def test_text_in_a_windows_code_page(tmp_path, text, encoding):
    (tmp_path / "text.txt").write_text(text, encoding)
    assert read_lines(tmp_path / "text.txt") == [text]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"pair\nA {b/c} d\n\nno braces\nA {b/b} d\n", r"(?s)line 4: That is not.*line 5: The two"),
        (b"one,two\n1,2\n", "needs a header row"),
        (b"pair\n", "no rows"),
        (b"context,control,treatment\nThe ___ sleeps.,cat,cats", "line 2: The context needs"),
        (("pair\n" + "ŋa {bɛ/tɔ} sé\n" * 30).encode() + b"caf\xe9 {a/b} c", "line 32 is not"),
        (b"control,treatment,text_before\ncat,cats,The", "line 2: The text_before needs"),
        (b"phonestheme,pair\n#NAME?,A {b/c} d", "line 2: A spreadsheet made"),
        ("pair\nThe café’s {b/c} doesn’t.\nA naïve {b/c}".encode("mac-roman"), "not in Unicode"),
        ("pair\nThe café's {b/c} is.\nA naïve {b/c}".encode("cp850"), "not in Unicode"),
        (b'{"pair": ' + b"[" * 100_000, "line 1: Expected one JSON"),
        (b"PK\x03\x04\x00\x00\x08\x00" * 20, "not plain text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_table_names_the_cause(tmp_path, content, message):
    (tmp_path / "pairs.csv").write_bytes(content)
    with pytest.raises(PhompError, match=message):
        load_pairs(tmp_path / "pairs.csv")


def test_a_group_is_one_however_a_spreadsheet_spells_it(tmp_path):
    groups = ["Gl-", "gl–", "=-ash", "–ASH", "Mine", "mine"]
    (tmp_path / "p.csv").write_text("group,pair\n" + "".join(f"{g},{{a/b}} c\n" for g in groups))
    read = [pair.phonestheme for pair in load_pairs(tmp_path / "p.csv")]
    assert read == ["gl-", "gl-", "-ash", "-ash", "Mine", "Mine"]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("lm.txt", b"Text\n\tOne, two.\n"),
        ("lm.csv", b'My texts\nid;Sentence;translation\n1;Text;x\n2;"One, two.";y\n'),
        ("lm.txt", "path\tsentence\na.wav\tText\nb.wav\tOne, two.\n".encode("utf-16")),
    ],
)
def test_sentences_come_from_a_text_or_from_a_tables_column(tmp_path, name, saved):
    (tmp_path / name).write_bytes(saved)
    assert list(map(str.strip, read_sentences(tmp_path / name))) == ["Text", "One, two."]


@pytest.mark.parametrize(
    "text",
    ["Notes\n1.\tIntro\nIt holds audio, text, and video.\nA, b, c", "Transcript\nAna:\tHello"],
)
def test_prose_is_not_taken_for_a_table(tmp_path, text):
    (tmp_path / "lm.txt").write_text(text)
    assert read_sentences(tmp_path / "lm.txt") == text.split("\n")


def test_a_row_is_not_taken_for_the_header(tmp_path):
    (tmp_path / "lm.csv").write_text("text\napple\nreference\nsound, text, film")
    assert read_sentences(tmp_path / "lm.csv") == ["apple", "reference", "sound, text, film"]


def test_other_columns_do_not_pass_for_a_context(tmp_path):
    header = "sentence_id,context_type,left_context,context,control,treatment"
    (tmp_path / "p.csv").write_text(f"{header}\ns1,light,,The {{}} shone,glow,snow")
    assert str(load_pairs(tmp_path / "p.csv")[0]) == "The {glow/snow} shone"
    (tmp_path / "p.csv").write_text(
        "sentence_id,context_type,control,treatment\ns1,light,glow,snow"
    )
    assert load_pairs(tmp_path / "p.csv")[0].control == "glow"


def test_a_cell_may_hold_hours_of_speech(tmp_path):
    (tmp_path / "t.csv").write_text('id,text\n1,"' + "ha, " * 50_000 + 'ha"')
    assert read_sentences(tmp_path / "t.csv") == ["ha, " * 50_000 + "ha"]


@pytest.mark.parametrize("name", ["pairs.csv", "pairs.tsv.gz", "pairs.jsonl"])
def test_saved_pairs_come_back_whole(tmp_path, name):
    pairs = [*load_pairs()[::500], MinimalPair('=1+1 "so"', "@a", "+b", "- it went")]
    save_pairs(pairs, tmp_path / name)
    assert load_pairs(tmp_path / name) == pairs


def test_a_spreadsheet_runs_nothing_that_we_write(tmp_path):
    write_table(tmp_path / "out.csv", ["a", "b", "c"], [["=SUM(A1)", "-2+cmd|x", -1.5]])
    assert read_lines(tmp_path / "out.csv")[1] == "'=SUM(A1),'-2+cmd|x,-1.5"


def test_blimp_files_keep_their_sentences(corpus):
    for file in (corpus / "blimp").glob("*.jsonl"):
        rows = [json.loads(line) for line in file.read_text().splitlines()]
        read = [[side.text for side in pair.sentences] for pair in load_pairs(file)]
        assert read == [[row["sentence_good"], row["sentence_bad"]] for row in rows]
