"""An evaluation's tables and settings, as files."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from phomp.core.paths import refuse_to_replace
from phomp.core.tables import write_frame
from phomp.speech.corpus import Skipped
from phomp.speech.evaluation.result import Evaluation
from phomp.speech.language_table import DECODER_COLUMNS

_TABLES: dict[str, Callable[[Evaluation], pd.DataFrame]] = {
    "utterances.csv": lambda found: found.utterances,  # first, since `claim` goes by it
    "summary.csv": lambda found: found.summary.reset_index(),
    "speakers.csv": lambda found: found.by_speaker.reset_index(),
    "word_lengths.csv": lambda found: found.by_word.reset_index(),
    "skipped.csv": lambda found: pd.DataFrame(found.skipped, columns=Skipped._fields),
}
FILES = (*_TABLES, "languages.csv", "report.html")
_CACHE = ".phomp-clips"


def claim(folder: Path) -> Path:
    """Where emissions are kept, in a folder where the results would replace only earlier ones."""
    outputs = [*(folder / name for name in FILES), *folder.glob("*settings.json")]
    are_ours = (folder / _CACHE).is_dir() and (folder / FILES[0]).is_file()
    refuse_to_replace(outputs, are_ours=are_ours)
    return folder / _CACHE


def save_tables(results: Sequence[Evaluation], folder: Path) -> list[Path]:
    for name, table_of in _TABLES.items():
        table = pd.concat({each.corpus: table_of(each) for each in results}, names=["corpus"])
        write_frame(folder / name, table.reset_index(level="corpus"))
    write_frame(folder / "languages.csv", pd.DataFrame(map(_language, results)))
    return [folder / name for name in (*_TABLES, "languages.csv")]


def save_settings(results: Sequence[Evaluation], folder: Path) -> list[Path]:
    """A file for each corpus that was tuned."""
    paths = []
    for number, each in enumerate(results, 1):
        if each.surfaces:
            name = re.sub(r"[^\w-]+", "-", each.corpus)
            prefix = f"{number}-{name}." if len(results) > 1 else ""
            paths.append(folder / f"{prefix}settings.json")
            each.settings.save(paths[-1])
    return paths


def _language(found: Evaluation) -> dict[str, object]:
    """A row like those of the paper's Tables 2 and 3, for `phomp corpus --results`."""
    rates = {
        f"{rate}_{DECODER_COLUMNS[name]}": found.summary[rate][name]
        for rate in ("wer", "cer")
        for name in found.decoders
        if name in DECODER_COLUMNS
    }
    measures = asdict(found.sparsity) if found.sparsity else {}
    return {"language": found.corpus, "clips": len(found.scored), **rates, **measures}
