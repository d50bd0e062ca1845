"""The margins of one pair."""

from collections.abc import Sequence

import plotly.graph_objects as go

from phomp.charts.style import GLOSS, NEUTRAL, WORD, plain, styled
from phomp.symbolism.pairs import MinimalPair
from phomp.symbolism.scores import Explanation, model_label


def margins(pair: MinimalPair, explanations: Sequence[Explanation]) -> go.Figure:
    """The word's and the gloss's margins as bars, which add up to the sentence's."""
    rows = list(range(len(explanations)))
    figure = go.Figure()
    for measure, colour in (("gloss", GLOSS), ("word", WORD)):
        values = [getattr(each, measure).margin for each in explanations]
        figure.add_bar(x=values, y=rows, orientation="h", name=measure, marker_color=colour)
    figure.add_scatter(
        x=[each.sentence.margin for each in explanations],
        y=rows,
        mode="markers",
        name="sentence (their sum)",
        marker={"symbol": "diamond", "size": 14, "color": "#fbbf24", "line_color": NEUTRAL},
        marker_line_width=1,
    )
    figure.update_traces(hovertemplate="%{x:+.2f} nats")
    reach = 1.1 * max(0.1, *(abs(e.word.margin) + abs(e.gloss.margin) for e in explanations))
    title = f"← {plain(pair.treatment, 16)}  ·  nats  ·  {plain(pair.control, 16)} →"
    figure.update_xaxes(title=title, range=[-reach, reach], fixedrange=True)
    labels = [plain(model_label(each.model), 24) for each in explanations]
    figure.update_yaxes(tickvals=rows, ticktext=labels, autorange="reversed", fixedrange=True)
    figure.update_yaxes(zeroline=False, showgrid=False)
    return styled(figure.update_layout(barmode="relative", bargap=0.4), 110 + 42 * len(rows))
