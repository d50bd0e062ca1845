"""The benchmark's tables and figures, for the page and for one self-contained file."""

from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from phomp.charts import benchmark
from phomp.charts.markup import templates
from phomp.core.paths import replacing
from phomp.core.progress import Progress, silent
from phomp.symbolism.benchmark import compare, paper, summary
from phomp.symbolism.benchmark.compare import Comparison
from phomp.symbolism.benchmark.files import save_tables
from phomp.symbolism.benchmark.tokenizers import TokenizerStudy


def table_values(comparison: Comparison) -> dict[str, Any]:
    """What the templates of the benchmark's tables read."""
    modules = {"paper": paper, "summary": summary, "compare": compare}
    return {"comparison": comparison, "study": TokenizerStudy(comparison), **modules}


def figures(comparison: Comparison, measure: str) -> list[go.Figure | None]:
    """The heat map, the forest plot and gloss against wrong gloss, where each has data."""

    def has(name: str) -> bool:
        return bool(comparison.by_model(name).notna().any(axis=None))

    return [
        benchmark.heat_map(comparison, measure) if has(measure) else None,
        benchmark.forest(comparison, measure) if has(measure) else None,
        benchmark.against_wrong_gloss(comparison) if has("wrong_gloss") else None,
    ]


def headline_measure(comparison: Comparison) -> str:
    """Grammar pairs such as BLiMP's have no gloss to speak of."""
    has_controls = any(each.summary.crossed.notna().any() for each in comparison.results)
    is_ours = paper.PEOPLE in comparison.gloss_table
    return "gloss" if has_controls or is_ours else "sentence"


def save_report(comparison: Comparison, folder: Path, progress: Progress = silent) -> list[Path]:
    """Write report.html and the tables."""
    progress("Writing the report", None)
    measure = headline_measure(comparison)
    values = table_values(comparison) | {
        "measure": measure,
        "figures": figures(comparison, measure),
    }
    tables = save_tables(comparison, folder, progress)
    return [save_page("benchmark_report.html", values, folder / "report.html"), *tables]


def save_page(template: str, values: dict[str, Any], path: Path) -> Path:
    """A page that needs no other file and no network."""
    page = templates().get_template(template).render(values, plotly=get_plotlyjs())
    with replacing(path) as draft:
        draft.write_text(page, "utf-8")
    return path
