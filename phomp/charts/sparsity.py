"""Figures and the report of word sparsity."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from phomp.charts.report import save_page
from phomp.charts.style import GLOSS, NEUTRAL, SERIES, plain, styled
from phomp.core.paths import refuse_to_overwrite
from phomp.core.tables import write_frame
from phomp.speech.language_table import DECODER_COLUMNS, paper_languages
from phomp.speech.languages import language_label
from phomp.speech.measures import MEASURES
from phomp.speech.regression import FORECAST_COMPONENTS, gain
from phomp.speech.survey import Profile, Survey

PAPER = "The paper"
_ZIPF_POINTS = 300
_MOST_LABELLED = 40


def table_values() -> dict[str, Any]:
    """What the templates of the sparsity tables read."""
    return {
        "measures": MEASURES,
        "decoders": DECODER_COLUMNS,
        "paper": paper_languages(),
        "gain": gain,
        "language_label": language_label,
        "forecast_components": FORECAST_COMPONENTS,
    }


def zipf(profiles: Sequence[Profile]) -> go.Figure:
    """Each word's count against its rank; a flatter line is a sparser text."""
    figure = go.Figure()
    for place, (profile, colour) in enumerate(zip(profiles, cycle(SERIES))):
        ranks = np.unique(np.geomspace(1, len(profile.counts), _ZIPF_POINTS).round().astype(int))
        words, counts = zip(*(profile.counts[rank - 1] for rank in ranks), strict=True)
        figure.add_scatter(
            x=ranks.tolist(),
            y=counts,
            text=[plain(word) for word in words],
            mode="lines",
            line={"color": colour, "dash": ("solid", "dash", "dot")[place // len(SERIES) % 3]},
            name=plain(profile.name),
            showlegend=True,
            hovertemplate="%{text}: rank %{x:,}, count %{y:,}",
        )
    figure.update_xaxes(title="Rank of the word", type="log", dtick=1)
    return styled(figure.update_yaxes(title="Count", type="log", dtick=1), 400)


def gain_against(tables: dict[str, pd.DataFrame], measure: str) -> go.Figure:
    """The 5-gram's gain for each table's languages, with the first table's least-squares line."""
    figure = go.Figure()
    for (label, table), colour in zip(tables.items(), cycle(SERIES)):
        figure.add_scatter(
            x=table[measure].tolist(),
            y=gain(table).tolist(),
            text=[plain(name, 12) for name in table.index],
            mode="markers+text" if len(table) <= _MOST_LABELLED else "markers",
            textposition="top center",
            textfont={"size": 10, "color": NEUTRAL},
            marker={"color": colour, "size": 8},
            cliponaxis=False,
            name=label,
            hovertemplate="%{text}: %{x:.2f}, gain %{y:+.1f}",
        )
    first = next(iter(tables.values()))
    ends = np.array([first[measure].min(), first[measure].max()])
    figure.add_scatter(
        x=ends.tolist(),
        y=np.polyval(np.polyfit(first[measure], gain(first), 1), ends).tolist(),
        mode="lines",
        line={"color": GLOSS, "width": 1, "dash": "dot"},
        name=f"Its fit, r = {first[measure].corr(gain(first)):.2f}",
        legendrank=1,
        hoverinfo="skip",
    )
    figure.data[0].legendrank = 0
    figure.update_xaxes(title=MEASURES[measure], zeroline=False)
    return styled(figure.update_yaxes(title="Points of WER that the 5-gram saves"), 440)


def save_report(survey: Survey, folder: Path, inputs: Iterable[Path | None]) -> list[Path]:
    """Write the report and the tables, under names that other commands' outputs do not have."""
    tables = {folder / "regression.csv": pd.DataFrame(map(asdict, survey.regression.fits))}
    if survey.profiles:
        tables[folder / "sparsity.csv"] = survey.table()
    page = folder / "sparsity.html"
    refuse_to_overwrite([page, *tables], inputs)
    for path, table in tables.items():
        write_frame(path, table)
    compared = {PAPER: paper_languages()}
    if survey.regression.languages is not compared[PAPER]:
        compared["Yours"] = survey.regression.languages
    figures = {"zipf": zipf(survey.profiles), "scatter": gain_against(compared, "ttr")}
    values = table_values() | figures | {"survey": survey}
    return [save_page("sparsity_report.html", values, page), *tables]
