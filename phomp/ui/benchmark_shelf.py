"""One visitor's benchmark results: those that ship, and those that the visitor has run."""

import shlex
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phomp.core.errors import PhompError, counted
from phomp.core.paths import score_cache
from phomp.core.progress import Progress
from phomp.symbolism.pair_files import load_pairs
from phomp.ui.common import RESEARCH, SCORING, import_libraries, render, scratch_folder

if TYPE_CHECKING:
    from phomp.symbolism.benchmark.compare import Comparison
    from phomp.symbolism.benchmark.result import Result

_ITEMS_SHOWN = 100
_HOSTED_CHARACTERS = 100_000


class Shelf:
    def __init__(self) -> None:
        self.results: dict[str, Result] = {}

    def stock(self) -> None:
        import_libraries(RESEARCH)
        from phomp.symbolism.benchmark.shipped import shipped_results

        self.results = {each.label: each for each in shipped_results()} | self.results

    def has(self, labels: list[str]) -> bool:
        return bool(labels) and self.results.keys() >= set(labels)

    def run(
        self, model: str, count: int, file: str | None, progress: Progress, *, local: bool
    ) -> tuple[str, str]:
        """Add a result. Gives its label, and the measure to show."""
        import_libraries((*RESEARCH, *SCORING), progress)
        from phomp.charts.report import headline_measure
        from phomp.symbolism.benchmark.compare import Comparison
        from phomp.symbolism.benchmark.result import chosen_pairs, run_benchmark

        name = Path(file).name if file else None
        # The slider samples the shipped set; a user's own file is scored whole.
        pairs = load_pairs(file) if file else chosen_pairs(None, int(count))
        if not local and sum(len(str(pair)) for pair in pairs) > _HOSTED_CHARACTERS:
            raise PhompError(f"This server scores {_HOSTED_CHARACTERS:,} characters at most.")
        source = ["--pairs", name] if name else ["--per-phonestheme", str(count)]
        command = shlex.join(["phomp", "benchmark", "--model", model, *source, "--out", "results"])
        journal = score_cache() if local else None
        result = run_benchmark(model, pairs, journal=journal, command=command, progress=progress)
        label = f"{Path(result.label).name}, {name or counted(len(pairs), 'pair')}"
        while label in self.results and self.results[label].record != result.record:
            label += "′"
        self.results[label] = replace(result, label=label)
        return label, headline_measure(Comparison([result]))

    def tables(
        self, labels: list[str], unrelated: bool, people: str | None
    ) -> tuple[str, str, list[str]]:
        """The means, the other tables, and the groups whose pairs can be shown."""
        return _tables(self._compare(labels, unrelated, people))

    def figures(self, labels: list[str], unrelated: bool, measure: str) -> list[Any]:
        return _figures(self._compare(labels, unrelated), measure)

    def items(self, labels: list[str], unrelated: bool, measure: str, group: str) -> str:
        table = self._compare(labels, unrelated).item_margins(group, measure)
        shown = table[:_ITEMS_SHOWN]
        rows = list(zip(shown.index, shown.to_numpy(), strict=True))
        values = {"measure": measure, "labels": list(table.columns), "total": len(table)}
        return render("benchmark_items.html", rows=rows, **values)

    def save(
        self, labels: list[str], unrelated: bool, people: str | None, progress: Progress
    ) -> list[str]:
        from phomp.charts.report import save_report

        comparison = self._compare(labels, unrelated, people)
        return list(map(str, save_report(comparison, self._folder, progress)))

    @cached_property
    def _folder(self) -> Path:
        return scratch_folder(self)

    def _compare(
        self, labels: list[str], unrelated: bool, people: str | None = None
    ) -> "Comparison":
        if not labels:
            raise PhompError("Tick a result above, or run a model.")
        if not self.has(labels):
            raise PhompError("The server no longer has these results. Reload the page.")
        comparison = _comparison(tuple(self.results[label] for label in labels), unrelated)
        return comparison.with_people(people) if people else comparison


def prepare_opening_view() -> None:
    shelf = Shelf()
    shelf.stock()
    if labels := list(shelf.results):
        shelf.tables(labels, False, None)
        shelf.figures(labels, False, "gloss")
        shelf.items(labels, False, "gloss", "gl-")


# Every visitor starts from the same few views of the shipped results.
@lru_cache(maxsize=8)
def _comparison(results: tuple["Result", ...], unrelated: bool) -> "Comparison":
    from phomp.symbolism.benchmark.compare import Comparison
    from phomp.symbolism.benchmark.summary import EVERY_PAIR, OTHER_FAMILIES

    return Comparison(results, OTHER_FAMILIES if unrelated else EVERY_PAIR)


@lru_cache(maxsize=8)
def _tables(comparison: "Comparison") -> tuple[str, str, list[str]]:
    from phomp.charts.report import table_values

    values = table_values(comparison)
    groups = list(comparison.by_model("n").index) or ["all"]
    return (
        render("benchmark_means.html", **values),
        render("benchmark_tables.html", **values),
        groups,
    )


@lru_cache(maxsize=16)
def _figures(comparison: "Comparison", measure: str) -> list[Any]:
    from phomp.charts.report import figures

    return figures(comparison, measure)
