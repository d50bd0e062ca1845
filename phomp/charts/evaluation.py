"""An evaluation's figures and report, for the page and for a file."""

import base64
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from phomp.charts.report import save_page
from phomp.charts.style import GLOSS, NEUTRAL, styled
from phomp.speech.evaluation.advice import advise
from phomp.speech.evaluation.files import save_settings, save_tables
from phomp.speech.evaluation.result import Evaluation
from phomp.speech.evaluation.tuning import ALPHAS, BETAS, Surface

_EMBEDDED_BYTES = 50 * 10**6


def changes(found: Evaluation) -> go.Figure:
    """Each decoder's change from greedy, with its paired interval."""
    rate, rows = found.main_rate, found.summary.drop("greedy")
    value, low, high = (rows[f"{rate}_change{end}"] for end in ("", "_low", "_high"))
    figure = go.Figure().add_scatter(
        x=value,
        y=rows.index,
        mode="markers",
        marker={"size": 11, "color": [GLOSS if top < 0 else NEUTRAL for top in high]},
        error_x={"array": high - value, "arrayminus": value - low, "color": NEUTRAL, "width": 0},
        hovertemplate="%{y}: %{x:+.1f}<extra></extra>",
    )
    figure.update_xaxes(title=f"{rate.upper()} minus greedy's, in points", rangemode="tozero")
    return styled(figure.update_yaxes(autorange="reversed", type="category"), 240)


def surface(searched: Surface, found: Evaluation) -> go.Figure:
    what = "CER" if found.main_rate == "cer" else "Mean of WER and CER"
    figure = go.Figure().add_heatmap(
        z=searched.errors.T,
        x=[f"{alpha:g}" for alpha in ALPHAS],
        y=[f"{beta:g}" for beta in BETAS],
        colorscale=[
            [0, "rgba(13, 148, 136, 0.65)"],
            [0.35, "rgba(148, 163, 184, 0.12)"],
            [1, "rgba(225, 29, 72, 0.45)"],
        ],
        texttemplate="%{z:.1f}",
        textfont_size=11,
        showscale=False,
        hovertemplate="α %{x}, β %{y}: %{z:.1f}%<extra></extra>",
    )
    x, y = ALPHAS.index(searched.best[0]), BETAS.index(searched.best[1])
    figure.add_shape(
        type="rect",
        x0=x - 0.5,
        x1=x + 0.5,
        y0=y - 0.5,
        y1=y + 0.5,
        line={"color": "#ea8a0b", "width": 3},
    )
    figure.update_xaxes(title="α", type="category", showgrid=False)
    figure.update_yaxes(title="β", type="category", showgrid=False)
    title = {"text": f"{searched.decoder}: {what} on the tuning clips", "font_size": 13, "x": 0}
    return styled(figure, 320).update_layout(title=title)


def figures(found: Evaluation) -> list[go.Figure]:
    return [changes(found), *(surface(each, found) for each in found.surfaces)]


def embedded(sound: Path) -> str:
    return "data:audio/mpeg;base64," + base64.b64encode(sound.read_bytes()).decode()


def save_report(results: Sequence[Evaluation], folder: Path) -> list[Path]:
    """Write report.html, the tables and any tuned settings."""
    size = sum(each.sound.stat().st_size for found in results for each in found.scored)
    values: dict[str, Any] = {"results": results, "advise": advise, "figures": figures}
    values["source_of"] = embedded if size <= _EMBEDDED_BYTES else partial(_linked, folder)
    files = [*save_tables(results, folder), *save_settings(results, folder)]
    return [save_page("evaluation_report.html", values, folder / "report.html"), *files]


def _linked(folder: Path, sound: Path) -> str:
    return sound.relative_to(folder).as_posix()
