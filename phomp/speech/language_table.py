"""Tables with a row a language: each decoder's error rates, and the sparsity measures."""

import math
from functools import cache

import pandas as pd

from phomp.core.errors import PhompError, excerpt
from phomp.core.paths import ASSETS, StrPath
from phomp.core.table_rows import Row
from phomp.core.tables import read_table
from phomp.speech.measures import MEASURES

DECODER_COLUMNS = {
    "greedy": "greedy",
    "beam": "beam",
    "2-gram": "2gram",
    "5-gram": "5gram",
    "open-vocab": "open_vocab",
}
"""How each decoder's columns end, after wer_ and cer_."""
MOST_LANGUAGES = 2000
OUR_RESULTS = ASSETS / "results" / "languages.csv"
_REQUIRED = ("wer_greedy", "wer_5gram", *MEASURES)
_RATES = [f"{rate}_{ending}" for rate in ("wer", "cer") for ending in DECODER_COLUMNS.values()]
_RANGES = {
    **dict.fromkeys(_RATES, (0, 10_000)),
    **dict.fromkeys(MEASURES, (0, 1)),
    "zipf_slope": (-100, 0),
    "gini": (0, 2),
    "awl": (1, 10_000),
}


def read_languages(path: StrPath) -> pd.DataFrame:
    """Indexed by language, with rates in percent and the true Gini. A rate not given is NaN."""
    table = pd.DataFrame(read_table(path, [("language", *_REQUIRED)], _language))
    if len(table) > MOST_LANGUAGES:
        raise PhompError(f"The table has more than {MOST_LANGUAGES:,} languages. Use a part of it.")
    if (repeated := table.language[table.language.duplicated()]).size:
        raise PhompError(f"{excerpt(repeated.iloc[0])} has two rows. Give each language one.")
    if 0 < table.wer_greedy.max() <= 1:
        raise PhompError("The error rates look like shares. Give them in percent: 47.4, not 0.474.")
    return table.set_index("language")


@cache
def paper_languages() -> pd.DataFrame:
    """Taguchi's Tables 2 and 3."""
    return read_languages(ASSETS / "papers" / "ctc_tables.csv")


def our_languages() -> pd.DataFrame | None:
    return read_languages(OUR_RESULTS) if OUR_RESULTS.exists() else None


def _language(row: Row) -> dict[str, str | float]:
    if not row["language"]:
        raise PhompError("The language has no name.")
    numbers = {
        column: _number(row[column], column) if row.get(column) or column in _REQUIRED else math.nan
        for column in _RANGES
    }
    # The paper prints about 1 + Gini, and a true Gini is below 1.
    numbers["gini"] = round(numbers["gini"] % 1, 12)
    return {"language": row["language"], "clips": row.get("clips", ""), **numbers}


def _number(cell: str, column: str) -> float:
    low, high = _RANGES[column]
    digits = cell.removesuffix("%") if column in _RATES else cell
    try:
        value = float(digits.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if not low <= round(value, 9) <= high:
        raise PhompError(f"{column} must be a number from {low} to {high:,}, not {excerpt(cell)}.")
    return value
