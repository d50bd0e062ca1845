"""A study's results, for the researcher's page and for one self-contained file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import plotly.graph_objects as go

from phomp.charts.report import save_page
from phomp.charts.style import GLOSS, NEUTRAL, WORD, plain, styled
from phomp.core.encodings import read_start
from phomp.core.paths import refuse_to_replace
from phomp.core.progress import Progress, silent
from phomp.study.analysis import Analysis, analyse
from phomp.study.export import StudyData
from phomp.study.model_choices import scored_choices, shipped_choices
from phomp.study.running import Study
from phomp.symbolism.benchmark import paper
from phomp.symbolism.scores import MODEL_LABELS

_BIN = 0.025
_SHARES = {"autorangeoptions": {"clipmin": -0.05, "clipmax": 1.05}}


def result_values(
    study: Study, data: StudyData, models: Sequence[str] = (), progress: Progress = silent
) -> dict[str, Any]:
    """What the results' template reads. `models` are scored, unless shipped results will do."""
    analysis, agreements, figures = analyse(data), {}, []
    if analysis:
        choices = shipped_choices(analysis.trials)
        choices |= {
            m: scored_choices(analysis.trials, m, progress) for m in models if m not in choices
        }
        agreements = {model: analysis.agreement(each) for model, each in choices.items()}
        figures = [distribution(analysis), intervals(analysis)]
    return {
        "settings": study.settings,
        "is_closed": study.store.state().is_closed,
        "data": data,
        "analysis": analysis,
        "agreements": agreements,
        "figures": figures,
        "offered_models": MODEL_LABELS,
        "papers_people": paper.gloss_scores()[paper.PEOPLE].to_dict(),
    }


def claim(folder: Path) -> None:
    are_ours = "<title>Results of the study" in read_start(folder / "report.html")
    refuse_to_replace([folder / "report.html", folder / "summary.csv"], are_ours=are_ours)


def save_results(values: dict[str, Any], folder: Path) -> Path:
    return save_page("study_report.html", values, folder / "report.html")


def distribution(analysis: Analysis) -> go.Figure:
    """The paper's Figure 1."""
    bins = np.floor(analysis.by_phonestheme.accuracy / _BIN + 1e-9)
    members = {place: list(rows.index) for place, rows in bins.groupby(bins)}
    figure = go.Figure().add_bar(
        x=[(place + 0.5) * _BIN for place in members],
        y=list(map(len, members.values())),
        width=0.92 * _BIN,
        marker_color=GLOSS,
        hovertext=[", ".join(map(plain, names)) for names in members.values()],
        hoverinfo="text",
    )
    figure.add_vline(0.5, line={"color": NEUTRAL, "dash": "dot"})
    median = {"annotation_text": f"median {analysis.median:.3f}", "annotation_position": "top"}
    figure.add_vline(analysis.median, line_color=WORD, **median)
    figure.update_xaxes(title="Accuracy", zeroline=False, **_SHARES).update_yaxes(
        title="Phonesthemes"
    )
    return styled(figure, 300)


def intervals(analysis: Analysis) -> go.Figure:
    table = analysis.by_phonestheme
    reach = {"array": table.high - table.accuracy, "arrayminus": table.accuracy - table.low}
    figure = go.Figure().add_scatter(
        y=table.accuracy, error_y={**reach, "width": 0}, mode="markers", marker_color=GLOSS
    )
    figure.add_hline(0.5, line={"color": NEUTRAL, "dash": "dot"})
    ticks = {"tickvals": list(range(len(table))), "ticktext": list(map(plain, table.index))}
    figure.update_xaxes(showgrid=False, zeroline=False, **ticks)
    return styled(
        figure.update_yaxes(title="Accuracy, with 95% interval", zeroline=False, **_SHARES), 320
    )
