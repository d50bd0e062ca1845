"""What a decoder heard."""

from typing import NamedTuple


class Word(NamedTuple):
    text: str
    start_s: float
    end_s: float
    confidence: float
