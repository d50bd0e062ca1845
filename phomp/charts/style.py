"""What all figures share."""

import html

import plotly.graph_objects as go

GLOSS, WORD, NEUTRAL = "#0d9488", "#a855f7", "#7b8494"
SERIES = (GLOSS, WORD, "#ea8a0b", "#3b82f6", "#e11d48", "#65a30d", NEUTRAL)
_GRID = "rgba(128, 128, 128, 0.2)"


def styled(figure: go.Figure, height: int) -> go.Figure:
    """Transparent, so that it reads on a light page and a dark one."""
    figure.update_layout(
        template="none",
        height=height,
        paper_bgcolor="rgba(0, 0, 0, 0)",
        plot_bgcolor="rgba(0, 0, 0, 0)",
        font={"family": "system-ui, sans-serif", "size": 13, "color": NEUTRAL},
        margin={"l": 10, "r": 10, "t": 30, "b": 10},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    )
    axis = {"automargin": True, "gridcolor": _GRID, "zerolinecolor": NEUTRAL, "title_font_size": 13}
    return figure.update_xaxes(**axis).update_yaxes(**axis)


def plain(text: str, length: int = 32) -> str:
    """A user's text as a label: plotly would read tags and $…$ in it."""
    shown = text if len(text) <= length else "…" + text[1 - length :]
    return html.escape(shown, quote=False).replace("$", "&#36;")
