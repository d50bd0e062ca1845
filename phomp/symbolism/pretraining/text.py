"""Cut text into passages that start as sentences do, and hold some out."""

import hashlib
import random
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from phomp.core.errors import PhompError
from phomp.core.paths import StrPath
from phomp.core.progress import Progress, silent
from phomp.core.tables import read_text

PASSAGE_CHARACTERS = 255
STRAIGHT_QUOTES = {"‘": "'", "’": "'", "“": '"', "”": '"'}

_HELD_OUT_SHARE = 0.05
_FILES_TO_HOLD_ONE_OUT = 20
_TEXT_SUFFIXES = (".txt", ".txt.gz", ".train")  # BabyLM's files end in .train
_LINES_A_PARAGRAPH = 100
_BLANK_LINE = re.compile(r"\n\s*\n")
# The longest start of a paragraph that ends a sentence; failing that a clause, or a word.
_CUTS = [
    re.compile(r""".*(?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\bSt)[.!?]["')]?(?= [^a-z])"""),
    re.compile(r".*[;:,](?= )"),
    re.compile(r".+(?= )"),
    re.compile(rf".{{{PASSAGE_CHARACTERS}}}"),
]


@dataclass(frozen=True)
class Text:
    training: list[str]
    held_out: list[str]
    files: int
    held_out_files: list[str]
    """Empty where the end of each file is held out instead."""

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for passage in (*self.training, "", *self.held_out):
            digest.update(f"{passage}\n".encode())
        return digest.hexdigest()


def load_text(paths: Sequence[StrPath], seed: int = 0, progress: Progress = silent) -> Text:
    """Read files and folders. Of many files, whole ones are held out; of few, the end of each."""
    files = sorted({file.resolve() for path in paths for file in _files(path)}, key=_name_first)
    names: dict[tuple[str, ...], str] = {}  # a copy of a book counts once
    for done, file in enumerate(files):
        progress("Reading the text", done / len(files))
        if book := tuple(passages(read_text(file))):
            names.setdefault(book, file.name)
    books = list(names)
    if len(books) >= _FILES_TO_HOLD_ONE_OUT:
        chosen = random.Random(seed).sample(books, round(_HELD_OUT_SHARE * len(books)))
        cuts = [0 if book in chosen else len(book) for book in books]
    else:
        chosen, cuts = [], [int((1 - _HELD_OUT_SHARE) * len(book)) or 1 for book in books]
    training = [passage for book, cut in zip(books, cuts, strict=True) for passage in book[:cut]]
    held_out = [passage for book, cut in zip(books, cuts, strict=True) for passage in book[cut:]]
    if not held_out:
        raise PhompError("There is too little text to train on and hold some out. Give more.")
    return Text(training, held_out, len(books), sorted(names[book] for book in chosen))


def passages(text: str) -> Iterator[str]:
    """Paragraphs, unwrapped and with straight quotes; a long one comes in several parts.

    >>> list(passages("“Come\\nhere.”\\n\\nShe came."))
    ['"Come here."', 'She came.']
    >>> set(passages("where is the ball\\n" * 100))
    {'where is the ball'}
    """
    text = unicodedata.normalize("NFC", text)
    for curly, straight in STRAIGHT_QUOTES.items():
        text = text.replace(curly, straight)
    paragraphs = _BLANK_LINE.split(text)
    # With hardly any blank lines, as in BabyLM's transcripts, each line stands alone.
    has_paragraphs = text.count("\n") < _LINES_A_PARAGRAPH * len(paragraphs)
    for wrapped in paragraphs if has_paragraphs else text.split("\n"):
        paragraph, start = " ".join(wrapped.split()), 0
        while len(paragraph) - start > PASSAGE_CHARACTERS:
            window = paragraph[start : start + PASSAGE_CHARACTERS + 1]
            passage = next(found[0] for cut in _CUTS if (found := cut.match(window)))
            yield passage
            start += len(passage) + (window[len(passage)] == " ")
        if rest := paragraph[start:]:
            yield rest


def _files(path: StrPath) -> list[Path]:
    folder = Path(path).expanduser()
    if not folder.is_dir():
        return [folder]
    found = [
        file
        for file in folder.rglob("*")
        if file.name.lower().endswith(_TEXT_SUFFIXES)
        # Hidden folders hold older copies, which would train on the held-out text.
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        and file.is_file()
    ]
    if not found:
        raise PhompError(f"{path} holds no .txt or .train file. Name the files themselves.")
    return found


def _name_first(file: Path) -> tuple[str, Path]:
    return file.name, file
