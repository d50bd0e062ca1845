"""The exceptions whose messages are for users, and words for those messages."""

from collections.abc import Iterator
from contextlib import contextmanager


class PhompError(ValueError):
    """Bad input. The message is plain text that says what to do, shown to users as it is."""


class StorageError(PhompError):
    """Something could not be saved or read back. The same request may work later."""


@contextmanager
def needing_paper_engine(purpose: str) -> Iterator[None]:
    """Around the import of pyctcdecode or KenLM. The first runs on numpy 2, but asks for 1."""
    try:
        yield
    except ImportError as error:
        command = "pip install --no-deps pyctcdecode pygtrie ufal-kenlm"
        raise PhompError(f"{purpose} is not installed. Run: {command}") from error


def excerpt(text: str, length: int = 60) -> str:
    """Quote the start of a user's text in a message.

    >>> excerpt("a long  sentence", 6)
    '“a long…”'
    """
    flat = " ".join(text[: 4 * length].split())
    shown = "".join(char if char.isprintable() else "?" for char in flat[:length])
    return f"“{shown}…”" if len(flat) > length else f"“{shown}”"


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "clip"), counted(1200, "clip")
    ('1 clip', '1,200 clips')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"
