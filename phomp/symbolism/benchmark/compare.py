"""The paper's Tables 2 to 4, for any set of results."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import pandas as pd

from phomp.core.errors import PhompError, excerpt
from phomp.core.paths import StrPath
from phomp.core.stats import UNKNOWN, Estimate, spearman
from phomp.core.table_rows import Row
from phomp.core.tables import read_table
from phomp.symbolism.benchmark import paper
from phomp.symbolism.benchmark.result import Result
from phomp.symbolism.benchmark.summary import ALL, EVERY_PAIR, PAPERS_22, margins

MEASURE_PAIRS = (*paper.MEASURE_CORRELATIONS, ("gloss", "wrong_gloss"), ("crossed", "wrong_gloss"))
_ANSWERS = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0}


@dataclass(frozen=True, eq=False)
class Comparison:
    """Correlations are Spearman's, across phonesthemes: `over` is `ALL` or `PAPERS_22`."""

    results: Sequence[Result]
    subset: str = EVERY_PAIR
    people: pd.Series | None = None

    def with_people(self, path: StrPath) -> Self:
        return replace(self, people=load_people(path, self.by_model("n").index))

    @property
    def own_people(self) -> list[str]:
        """The gloss table's column for the user's study, if it has one."""
        return [] if self.people is None else [str(self.people.name)]

    def item_margins(self, group: str, measure: str) -> pd.DataFrame:
        """One group's pairs, indexed by context and words. Those that most results scored lead."""
        columns = {}
        for each in self.results:
            items = each.items[each.items.phonestheme == group] if group != ALL else each.items
            items = items if self.subset == EVERY_PAIR else items[~items.same_family]
            items = items.drop_duplicates("id").set_index(["context", "control", "treatment"])
            columns[each.label] = margins(items)[measure]
        table = pd.concat(columns, axis=1, sort=False)
        return table.iloc[table.isna().sum(axis=1).to_numpy().argsort(kind="stable")]

    def by_model(self, column: str) -> pd.DataFrame:
        """A row a phonestheme and a column a result."""
        rows = {each.label: each.rows(self.subset, means=False)[column] for each in self.results}
        return pd.concat(rows, axis=1, sort=False)

    @cached_property
    def gloss_table(self) -> pd.DataFrame:
        """Table 4: our gloss scores, then the user's people, then the paper's columns."""
        ours = self.by_model("gloss")
        if self.people is not None:
            ours[self.people.name] = self.people
        return ours.join(paper.gloss_scores()).dropna(axis=1, how="all")

    def agreement(self, first: str, second: str, over: str) -> Estimate:
        """Between two columns of the gloss table."""
        return _correlation(self.gloss_table, first, second, over)

    def between_measures(self, result: Result, first: str, second: str, over: str) -> Estimate:
        return _correlation(result.rows(self.subset, means=False), first, second, over)

    @property
    def scopes(self) -> list[str]:
        return [PAPERS_22, ALL] if paper.PEOPLE in self.gloss_table else [ALL]

    def correlations(self) -> pd.DataFrame:
        """Every correlation that can be computed, a row each."""
        rows: list[tuple[object, ...]] = []
        for over in self.scopes:
            columns = [
                c for c in self.gloss_table if over == PAPERS_22 or c not in paper.gloss_scores()
            ]
            for first, second in combinations(columns, 2):
                estimate = self.agreement(first, second, over)
                rows.append((over, first, "gloss", second, "gloss", *estimate))
            for each in self.results:
                for first, second in MEASURE_PAIRS:
                    estimate = self.between_measures(each, first, second, over)
                    rows.append((over, each.label, first, each.label, second, *estimate))
        names = ["over", "first", "first_measure", "second", "second_measure", "rho", "low", "high"]
        return pd.DataFrame(rows, columns=names).dropna(subset="rho")


def load_people(path: StrPath, phonesthemes: Iterable[str]) -> pd.Series:
    """Accuracy by phonestheme, from a table of it or from a study's trials."""
    known = {name.casefold(): name for name in phonesthemes}
    values, simulated = defaultdict(list), set()

    def add(row: Row) -> None:
        is_scored = row.get("kind", "trial").lower() == "trial" and row.get("context") != "crossed"
        is_kept = not _ANSWERS.get(row.get("excluded", "").lower())
        if is_scored and is_kept:
            if (name := known.get(row["phonestheme"].casefold())) is None:
                raise PhompError(f"{excerpt(row['phonestheme'])} is no phonestheme of the pairs.")
            simulated.add(_ANSWERS.get(row.get("simulated", "").lower()))
            values[name].append(_share(row.get("chose_control") or row.get("accuracy", "")))

    read_table(path, [("phonestheme", "chose_control"), ("phonestheme", "accuracy")], add)
    if not values:
        raise PhompError("The study's table has no scored trials.")
    label = "Simulated participants" if any(simulated) else "People (your study)"
    return pd.Series({name: sum(each) / len(each) for name, each in values.items()}, name=label)


def _share(cell: str) -> float:
    number = cell.replace(",", ".").removesuffix("%")
    try:
        share = float(_ANSWERS.get(cell.lower(), number)) / (100 if cell.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise PhompError(f"Write a share from 0 to 1, or a percentage with %, not {excerpt(cell)}.")
    return share


def _correlation(table: pd.DataFrame, first: str, second: str, over: str) -> Estimate:
    if first not in table or second not in table:
        return UNKNOWN
    rows = table.reindex(paper.gloss_scores().index) if over == PAPERS_22 else table
    return spearman(rows[first].to_numpy(float), rows[second].to_numpy(float))
