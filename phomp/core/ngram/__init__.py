"""N-gram language models: estimated from text, or read from ARPA and KenLM files."""

from phomp.core.ngram.model import KenlmBinary, NgramModel

__all__ = ["KenlmBinary", "NgramModel"]
