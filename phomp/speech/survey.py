"""A user's texts, measured at equal size and placed among the paper's languages."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from phomp.core.errors import PhompError, counted
from phomp.core.progress import Progress, reported, silent
from phomp.core.tables import read_sentences
from phomp.speech.corpus import load_corpus
from phomp.speech.language_table import paper_languages
from phomp.speech.measures import MEASURES
from phomp.speech.regression import Regression
from phomp.speech.sparsity import Sparsity, measure, ranked_counts, sample_lines

MOST_TEXTS = 200
# The paper gives no counts: its six hours of training speech, at one to three words a second.
PAPER_TOKENS = (20_000, 60_000)
_CORPUS_SUFFIXES = {".csv", ".tsv", ".jsonl", ".zip", ".eaf", ".textgrid"}
_FEWEST_WORDS_A_LINE = 1.5
_LONGEST_MEAN_WORD = 20


class Text(NamedTuple):
    name: str
    lines: Sequence[str]
    note: str = ""


@dataclass(frozen=True)
class Profile:
    """A measured text."""

    name: str
    sparsity: Sparsity
    counts: list[tuple[str, int]]
    """Commonest first."""
    forecast: float | None
    """Points of WER that a 5-gram would save. None where the tokens are not words."""
    notes: tuple[str, ...]

    def place(self, name: str) -> str:
        """Where a measure lies among the paper's languages, at the paper's two decimals."""
        theirs, value = paper_languages()[name], getattr(self.sparsity, name)
        if _is_outside(value, theirs):
            return f"{'below' if value < theirs.min() else 'above'} all {len(theirs)}"
        return f"above {(theirs < round(value, 2)).sum()} of {len(theirs)}"


@dataclass(frozen=True)
class Survey:
    profiles: tuple[Profile, ...]
    regression: Regression

    def table(self) -> pd.DataFrame:
        """A row a text."""
        errors = {
            "forecast_rmse": self.regression.loo_rmse,
            "mean_alone_rmse": self.regression.fits[0].loo_rmse,
        }
        return pd.DataFrame(
            {"text": each.name, **asdict(each.sparsity), "forecast": each.forecast}
            | {**errors, "notes": " ".join(each.notes)}
            for each in self.profiles
        )


def read_texts(
    paths: Sequence[Path],
    tier: str | None = None,
    *,
    confined: bool = False,
    progress: Progress = silent,
) -> Iterator[Text]:
    """Plain texts, or the transcripts of speech corpora, which `load_corpus` reads."""
    if len(paths) > MOST_TEXTS:
        raise PhompError(f"Compare at most {MOST_TEXTS} texts at a time.")
    names = [path.name or path.resolve().name for path in paths]
    if len(set(names)) < len(names):
        names = [str(Path(*path.resolve().parts[-2:])) for path in paths]
    named = list(zip(paths, names, strict=True))
    for path, name in reported(named, progress, "Reading"):
        yield _read_text(path, name, tier, confined, progress)


def survey(
    texts: Sequence[Text],
    regression: Regression,
    tokens: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Survey:
    """Measure a sample of `tokens` from each text; by default, as many as the shortest has."""
    if not texts:
        return Survey((), regression)
    sizes = [sum(len(line.split()) for line in text.lines) for text in texts]
    shortest, size = texts[sizes.index(min(sizes))], min(sizes)
    if not size:
        raise PhompError(f"{shortest.name} has no words.")
    if tokens is not None and not 2 <= tokens <= size:
        raise PhompError(f"{shortest.name} has {size:,} tokens. Ask for 2 or more, up to that.")
    profiles = []
    for text, whole in zip(reported(texts, progress, "Measuring"), sizes, strict=True):
        lines, notes = text.lines, [text.note] if text.note else []
        if whole > (tokens or size):
            lines = sample_lines(lines, tokens or size, seed)
            notes.append(f"A random sample (seed {seed}) of its {whole:,} tokens.")
        profiles.append(_profile(text.name, lines, notes, regression))
    return Survey(tuple(profiles), regression)


def _read_text(path: Path, name: str, tier: str | None, confined: bool, progress: Progress) -> Text:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if not (os.path.isdir(path) or suffix in _CORPUS_SUFFIXES):  # noqa: PTH112 - as in existing_file
        return Text(name, read_sentences(path))
    corpus = load_corpus(path, tier=tier, confined=confined, progress=progress)
    note = f"The transcripts of {counted(len(corpus.clips), 'clip')}, from all splits."
    if skipped := corpus.skipped:
        note += f" Skipped {len(skipped):,}, such as {skipped[0].name}: {skipped[0].reason}"
    return Text(name, [clip.sentence for clip in corpus.clips], note)


def _profile(name: str, lines: Sequence[str], notes: list[str], regression: Regression) -> Profile:
    try:
        sparsity = measure(lines)
    except PhompError as error:
        raise PhompError(f"{name}: {error}") from error
    forecast = None
    if sparsity.tokens < _FEWEST_WORDS_A_LINE * len(lines) or sparsity.awl > _LONGEST_MEAN_WORD:
        notes.append(
            "It has few or no spaces, so these are not measures of running words and there is no "
            "forecast. Put a sentence on each line, with spaces between words."
        )
    else:
        forecast = regression.forecast(sparsity)
        notes += _cautions(sparsity, regression.languages)
    return Profile(name, sparsity, ranked_counts(lines), forecast, tuple(notes))


def _cautions(sparsity: Sparsity, languages: pd.DataFrame) -> list[str]:
    cautions, (low, high) = [], PAPER_TOKENS
    if not low / 2 <= sparsity.tokens <= high * 2:
        is_small = sparsity.tokens < low
        cautions.append(
            f"It is much {'smaller' if is_small else 'larger'} than the paper's texts (six hours "
            f"of speech, perhaps {low:,} to {high:,} tokens), which makes it look "
            + ("sparser." if is_small else f"less sparse. Measure a sample of {low * 2:,} tokens.")
        )
    if outside := [
        label
        for name, label in MEASURES.items()
        if _is_outside(getattr(sparsity, name), languages[name])
    ]:
        whose = "the paper's" if languages is paper_languages() else "your"
        cautions.append(
            f"It lies outside the range of {whose} languages in {', '.join(outside)}, so the "
            "forecast may miss by more than its stated error."
        )
    if languages is paper_languages() and _is_outside(sparsity.h_bigram, languages.h_bigram):
        cautions.append("The paper's bigram entropy may not follow its formula: many texts differ.")
    return cautions


def _is_outside(value: float, others: pd.Series) -> bool:
    return not round(others.min(), 2) <= round(value, 2) <= round(others.max(), 2)
