import json

import pytest

from phomp import MinimalPair, PhompError, load_pairs
from phomp.core.tables import read_lines, write_table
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
        (b"PK\x03\x04\x00\x00\x08\x00" * 20, "not plain text"),
    ],
)
def test_a_bad_table_names_the_cause(tmp_path, content, message):
    (tmp_path / "pairs.csv").write_bytes(content)
    with pytest.raises(PhompError, match=message):
        load_pairs(tmp_path / "pairs.csv")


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
