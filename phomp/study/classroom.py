"""A/B trials with feedback, for teaching: deal them, save the answers, and tally a class."""

import random
import sqlite3
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from uuid import uuid4

from phomp.core.database import transaction
from phomp.core.errors import PhompError
from phomp.core.paths import data_folder
from phomp.symbolism.pair_files import shipped_by_phonestheme
from phomp.symbolism.pairs import MinimalPair, Sentence

PAPER_ACCURACY = 0.546
"""The paper's people over all 43 phonesthemes, from its κ = 2p − 1 = 0.091."""
MAX_CLASS_CODE = 40

_MIGRATIONS = [
    """
    CREATE TABLE answers (
        trial TEXT PRIMARY KEY, visitor TEXT NOT NULL, class TEXT NOT NULL,
        phonestheme TEXT NOT NULL, pair_id TEXT NOT NULL, pair TEXT NOT NULL,
        control_first INTEGER NOT NULL, chose_control INTEGER NOT NULL, answered_at TEXT NOT NULL
    );
    CREATE INDEX by_class ON answers (class, phonestheme, visitor, chose_control)
    """
]


@dataclass(frozen=True)
class Trial:
    pair: MinimalPair
    control_first: bool
    id: str = field(default_factory=lambda: uuid4().hex)

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        """In the order shown."""
        return self.pair.sentences[:: 1 if self.control_first else -1]


@dataclass(frozen=True)
class Count:
    right: int = 0
    answers: int = 0

    @property
    def share(self) -> float:
        return self.right / self.answers if self.answers else 0.0


@dataclass(frozen=True)
class Tally:
    people: int
    total: Count
    by_phonestheme: dict[str, Count]


class Player:
    """One visitor's run of trials. Each round meets every phonestheme once."""

    def __init__(self, seed: int | None = None) -> None:
        self.id = uuid4().hex
        self.score = Count()
        self.chose_control: bool | None = None
        """The answer to the current trial, once it is saved."""
        self._rng = random.Random(seed)
        self._round: list[str] = []
        self.trial = self._deal()

    def answer(self, trial_id: str, *, chose_first: bool, class_code: str = "") -> None:
        """Save an answer. One for an earlier trial, as from a double click, is ignored."""
        trial = self.trial
        if trial_id != trial.id:
            return
        chose_control = chose_first == trial.control_first
        pair, now = trial.pair, datetime.now(UTC).isoformat(timespec="seconds")
        who = (trial.id, self.id, _class_name(class_code))
        what = (pair.phonestheme, pair.id, str(pair), trial.control_first, chose_control, now)
        with _store() as database:
            query = "INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
            is_new = database.execute(query, who + what).rowcount
        if is_new:
            self.chose_control = chose_control
            self.score = Count(self.score.right + chose_control, self.score.answers + 1)

    def move_on(self, trial_id: str) -> None:
        if trial_id == self.trial.id and self.chose_control is not None:
            self.trial, self.chose_control = self._deal(), None

    def _deal(self) -> Trial:
        groups = shipped_by_phonestheme()
        self._round = self._round or self._rng.sample(list(groups), len(groups))
        return Trial(self._rng.choice(groups[self._round.pop()]), self._rng.random() < 0.5)


def tally(class_code: str = "") -> Tally:
    """The answers given with this class code, or everyone's."""
    name = _class_name(class_code)
    chosen = "FROM answers WHERE ? IN ('', class)"
    with _store() as database:
        people = database.execute(f"SELECT count(DISTINCT visitor) {chosen}", (name,)).fetchone()[0]
        rows = database.execute(
            f"SELECT phonestheme, sum(chose_control), count(*) {chosen} GROUP BY 1 ORDER BY 3 DESC",
            (name,),
        ).fetchall()
    total = Count(sum(row[1] for row in rows), sum(row[2] for row in rows))
    return Tally(people, total, {row[0]: Count(row[1], row[2]) for row in rows})


def _class_name(code: str) -> str:
    if len(code) > MAX_CLASS_CODE:
        raise PhompError(f"A class code has {MAX_CLASS_CODE} characters at most. Shorten it.")
    return " ".join(code.casefold().split())


def _store() -> AbstractContextManager[sqlite3.Connection]:
    return transaction(data_folder() / "classroom.sqlite", _MIGRATIONS)
