"""Transcribed recordings, from tables, folders, Praat and ELAN files, and zips of these."""

from phomp.speech.corpus.archive import unpack
from phomp.speech.corpus.cleanup import clean_as_paper, without_noise_tags
from phomp.speech.corpus.load import list_tiers, load_corpus
from phomp.speech.corpus.records import Clip, Corpus, Skipped, Split
from phomp.speech.corpus.samples import fingerprint, read_clips
from phomp.speech.corpus.splits import split_clips

__all__ = [
    "Clip",
    "Corpus",
    "Skipped",
    "Split",
    "clean_as_paper",
    "fingerprint",
    "list_tiers",
    "load_corpus",
    "read_clips",
    "split_clips",
    "unpack",
    "without_noise_tags",
]
