"""Figures of benchmark results."""

from itertools import cycle

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from phomp.charts.style import NEUTRAL, SERIES, plain, styled
from phomp.symbolism.benchmark.compare import Comparison

_MAX_ROWS = 100
_AROUND_CHANCE = [
    [0, "rgba(244, 63, 94, 0.65)"],
    [0.499, "rgba(244, 63, 94, 0)"],
    [0.501, "rgba(20, 184, 166, 0)"],
    [1, "rgba(20, 184, 166, 0.7)"],
]


def heat_map(comparison: Comparison, measure: str) -> go.Figure:
    table = comparison.by_model(measure)[:_MAX_ROWS]
    figure = go.Figure().add_heatmap(
        z=table.to_numpy(),
        zmin=0.15,
        zmax=0.85,
        colorscale=_AROUND_CHANCE,
        showscale=False,
        xgap=2,
        ygap=1,
        texttemplate="%{z:.2f}",
        textfont_size=11,
        hovertemplate="%{x}, %{y}: %{z:.3f}<extra></extra>",
        hoverongaps=False,
    )
    figure.update_xaxes(side="top", showgrid=False, **_ticks(list(table.columns)))
    figure.update_yaxes(range=[len(table) - 0.5, -0.5], showgrid=False, **_ticks(list(table.index)))
    return styled(figure, _height(len(table)))


def forest(comparison: Comparison, measure: str) -> go.Figure:
    """A measure with its 95% intervals, and `crossed` beside it."""
    measures = ["gloss" if measure == "crossed" else measure, "crossed"]
    if comparison.by_model("crossed").isna().all(axis=None):
        measures = [measure]
    figure = make_subplots(1, len(measures), shared_yaxes=True, horizontal_spacing=0.04)
    order = comparison.by_model(measures[0]).mean(axis=1)[:_MAX_ROWS].sort_values().index
    for column, name in enumerate(measures, 1):
        value, low, high = (comparison.by_model(name + s).loc[order] for s in ("", "_low", "_high"))
        for place, (label, colour) in enumerate(zip(value, cycle(SERIES))):
            shift = 0.7 * (0.5 - (place + 0.5) / value.shape[1])
            reach = {"array": (high - value)[label], "arrayminus": (value - low)[label]}
            figure.add_scatter(
                x=value[label],
                y=[row + shift for row in range(len(order))],
                error_x={**reach, "width": 0, "thickness": 1},
                text=[plain(each) for each in order],
                mode="markers",
                marker={"color": colour, "size": 5},
                name=plain(label),
                legendgroup=str(place),
                showlegend=column == 1,
                hovertemplate="%{text}: %{x:.3f}",
                row=1,
                col=column,
            )
        figure.update_xaxes(title=name, fixedrange=True, zeroline=False, col=column)
    figure.add_vline(0.5, line={"color": NEUTRAL, "width": 1})
    figure.update_yaxes(range=[-0.5, len(order) - 0.5], **_ticks(list(order)))
    return styled(figure, _height(len(order)))


def against_wrong_gloss(comparison: Comparison) -> go.Figure:
    """A point on the diagonal is a phonestheme that does as well without its meaning."""
    figure = make_subplots(1, 2, shared_yaxes=True, horizontal_spacing=0.04)
    wrong = comparison.by_model("wrong_gloss")
    for column, name in enumerate(("gloss", "crossed"), 1):
        for place, (label, colour) in enumerate(zip(wrong, cycle(SERIES))):
            figure.add_scatter(
                x=comparison.by_model(name)[label],
                y=wrong[label],
                text=[plain(each) for each in wrong.index],
                mode="markers",
                marker={"color": colour, "size": 7, "opacity": 0.75},
                cliponaxis=False,
                name=plain(label),
                legendgroup=str(place),
                showlegend=column == 1,
                hovertemplate=f"%{{text}}: {name} %{{x:.3f}}, wrong_gloss %{{y:.3f}}",
                row=1,
                col=column,
            )
        line = {"color": NEUTRAL, "width": 1, "dash": "dot"}
        figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=line, row=1, col=column)
        figure.update_xaxes(title=name, range=[0, 1], zeroline=False, col=column)
    figure.update_yaxes(range=[0, 1], zeroline=False).update_yaxes(title="wrong_gloss", col=1)
    return styled(figure, 440)


def _ticks(names: list[str]) -> dict[str, object]:
    labels = [plain(name) for name in names]
    still = {"fixedrange": True, "zeroline": False, "tickfont_size": 11}
    return {"tickvals": list(range(len(names))), "ticktext": labels, **still}


def _height(rows: int) -> int:
    return 120 + 20 * rows
