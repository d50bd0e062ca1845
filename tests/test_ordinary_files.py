"""Whatever users bring gives the same result as Excel, Word, Windows or a Mac saves it."""

import unicodedata

import pytest

from phomp.core.ngram import NgramModel
from phomp.core.tables import read_lines
from phomp.speech.corpus import load_corpus
from phomp.speech.language_table import read_languages
from phomp.speech.lexicon import Lexicon
from phomp.speech.normalize import Alphabet
from phomp.speech.settings import Settings
from phomp.symbolism.benchmark.compare import load_people
from phomp.symbolism.contexts import load_contexts
from phomp.symbolism.inventory import load_inventory, shipped_inventory
from phomp.symbolism.pair_files import load_pairs
from phomp.symbolism.words import load_bases

LABELS = ("", *" 'acefisté")
READERS = {
    "pairs.csv": (
        "left,control,treatment,right\nThe café's,glim,snim,isn't lit.\n",
        lambda path: [str(pair) for pair in load_pairs(path)],
        ["The café's {glim/snim} isn't lit."],
    ),
    "items.csv": (
        "phonestheme,pair\ngl-,The café's {glim/snim}'s lit.\n",
        lambda path: [(pair.phonestheme, pair.left, pair.right) for pair in load_pairs(path)],
        [("gl-", "The café's", "'s lit.")],
    ),
    "contexts.csv": (
        "phonestheme,context\ngl-,The café's {} isn't lit.\n",
        lambda path: list(map(str, load_contexts([path], shipped_inventory())["gl-"])),
        ["The café's {} isn't lit."],
    ),
    "bases.csv": ("position,base\ninitial,enthor\n", load_bases, {True: ["enthor"], False: []}),
    "inventory.csv": (
        "id,position,spellings,meaning\ngl-,initial,gl,café\n",
        lambda path: [(each.spellings, each.meaning) for each in load_inventory(path).values()],
        [(("gl",), "café")],
    ),
    "people.csv": (
        "phonestheme,accuracy\ngl-,0.75\n",
        lambda path: load_people(path, ["gl-"]).to_dict(),
        {"gl-": 0.75},
    ),
    "manifest.csv": (
        "path,sentence\na.wav,it's a café\n",
        lambda path: [Alphabet(LABELS).normalize(c.sentence) for c in load_corpus(path).clips],
        ["it's a café"],
    ),
    "languages.csv": (
        "language,wer_greedy,wer_5gram,h_unigram,h_bigram,zipf_slope,ttr,hlr,tpm,gini,awl\n"
        "Baoulé,47.5,38,0.7,0.2,-1.1,0.1,0.1,0.7,0.8,3.6\n",
        lambda path: read_languages(path).wer_greedy.to_dict(),
        {"Baoulé": 47.5},
    ),
    "text.txt": (
        "It's a café.\nIt is.\n",
        lambda path: Alphabet(LABELS).clean(read_lines(path)).lines,
        ("it's a café", "it is"),
    ),
    "model.arpa": (
        "\\data\\\nngram 1=2\n\n\\1-grams:\n-1\tit's\n-2\tcafé\n\n\\end\\\n",
        lambda path: sorted(Lexicon(NgramModel.load(path), LABELS).words),
        ["café", "it's"],
    ),
    "settings.json": (
        '{"model": "m",\n"weights": {},\n"recommended": "beam",\n"sentences": ["it\'s a café"]}\n',
        lambda path: Alphabet(LABELS).clean(Settings.load(path).sentences).lines,
        ("it's a café",),
    ),
}
ANY_TEXT = {
    "plain": str.encode,
    "mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "curly": lambda text: text.replace("'", "’").encode(),
    "empty lines": lambda text: text.replace("\n", "\n\n").encode(),
}
TABLES = {
    "semicolons": lambda text: text.replace(",", ";").encode(),
    "header case": lambda text: text.replace(header := text.split()[0], header.upper()).encode(),
    "title and empty rows": lambda text: f"My table,\n,\n{text},\n".encode(),
}


@pytest.mark.parametrize("name", READERS)
def test_a_file_as_people_save_it(tmp_path, name):
    text, read, expected = READERS[name]
    (tmp_path / "a.wav").touch()
    for way, saved in (ANY_TEXT | TABLES if name.endswith(".csv") else ANY_TEXT).items():
        (tmp_path / name).write_bytes(saved(text))
        assert read(tmp_path / name) == expected, way
