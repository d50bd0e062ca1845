"""A running study: people join, answer and finish; the researcher closes it and erases."""

import os
import re
import secrets
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from phomp.core.errors import PhompError, excerpt
from phomp.study.design import Design
from phomp.study.records import Answer, Participant, SavedAnswer, StudyState, now
from phomp.study.settings import Settings
from phomp.study.store import Store

PROLIFIC_IDS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
_ID_PARAMETERS = ("PROLIFIC_PID", "PARTICIPANT", "ID")
_PREVIEWS_KEPT = 20
_AWAY_AFTER_S = 3600
_LOCKS = 256


class Visitor(NamedTuple):
    key: str
    link: dict[str, str]
    is_preview: bool


class Study:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.name, settings.durable_folder)
        self._dealing, self._managing = threading.Lock(), threading.Lock()
        self._joining: set[int] = set()
        self._locks = [threading.Lock() for _ in range(_LOCKS)]

    @cached_property
    def design(self) -> Design:
        """Using it checks that the study can open, and ties the study to these items."""
        if "SPACE_ID" in os.environ and not self.settings.durable_folder:
            raise PhompError(
                "This study is not open: a Space's disk is wiped at each restart, so answers "
                "would be lost. Its researcher must mount a private bucket and name its folder "
                "in PHOMP_DURABLE."
            )
        design = Design(self.settings)
        state = self.store.state()
        if state.items_hash != (items_hash := design.hash):
            if any(each.answers for each in self.store.participants()):
                raise PhompError(
                    f"The study {self.settings.name} has answers, so its items and design cannot "
                    "change. Undo the change, or give the study another name."
                )
            for each in self.store.participants() + self.store.participants(previews=True):
                self.store.erase(each)  # dealt from other items, and unanswered
        is_durable = self.settings.durable_folder is not None
        if (state.items_hash, state.has_durable_folder) != (items_hash, is_durable):
            with self._changing_state() as state:
                state.items_hash, state.has_durable_folder = items_hash, is_durable
        return design

    def identify(self, query: Mapping[str, str], browser_id: str) -> Visitor:
        """Who a visitor is, from their link's parameters or else their browser's random id."""
        given = {name.upper(): value.strip() for name, value in query.items()}
        if "PREVIEW" in given:
            return Visitor(f"preview:{browser_id}", {}, True)
        # Prolific's {{%…%}} stays as it is when a link is opened outside Prolific.
        link = {
            name: given[name]
            for name in (*_ID_PARAMETERS, *PROLIFIC_IDS)
            if re.fullmatch(r"[^{}]{1,128}", given.get(name, ""))
        }
        if self.settings.recruitment == "prolific" and not link.keys() >= set(PROLIFIC_IDS):
            raise PhompError("This link lacks your Prolific ids. Open the study from Prolific.")
        named = next((link[name] for name in _ID_PARAMETERS if name in link), None)
        return Visitor(
            f"link:{named.casefold()}" if named else f"browser:{browser_id}", link, False
        )

    def check_room(self, visitor: Visitor) -> None:
        if not visitor.is_preview:
            self._free_slot()

    def join(self, visitor: Visitor) -> Participant:
        """Give a visitor who has consented their trials; one who has some already keeps them."""
        with self._lock_of(visitor.key):
            if known := self.store.find(visitor.key):
                return known
            with self._dealing:
                slot = None if visitor.is_preview else self._free_slot()
                trials = self.design.deal(slot or 0)
                if slot is not None:
                    self._joining.add(slot)
            participant = Participant(
                id=f"p{secrets.token_hex(6)}",
                key=visitor.key,
                slot=slot,
                link=visitor.link,
                is_simulated=self.settings.simulated,
                consent=self.settings.texts.consent,
                trials=trials,
            )
            try:
                self.store.save(participant)
            finally:
                with self._dealing:
                    self._joining.discard(slot)
        if visitor.is_preview:
            for old in self.store.participants(previews=True)[:-_PREVIEWS_KEPT]:
                self.store.drop_preview(old)
        return participant

    def record(
        self, visitor: Visitor, run: str, answers: Sequence[Answer], first_language: str | None
    ) -> Participant | None:
        """Save what is new of a run's answers. A trial keeps its first answer."""
        with self._lock_of(visitor.key):
            participant = self.store.find(visitor.key)
            if participant is None or participant.id != run:
                return participant
            saved, total = participant.answers, len(participant.trials)
            before = (len(saved), participant.finished_at)
            for answer in answers:
                if answer.number == len(saved) < total:
                    saved.append(SavedAnswer(**answer.model_dump()))
            if first_language is not None and len(saved) == total and not participant.finished_at:
                participant.first_language, participant.finished_at = first_language.strip(), now()
            if (len(saved), participant.finished_at) != before:
                self.store.save(participant)
            return participant

    def completion_code(self, participant: Participant) -> str | None:
        if not participant.finished_at:
            return None
        if participant.slot is None:
            return "PREVIEW"
        return self.settings.completion_code or participant.id

    def set_closed(self, is_closed: bool) -> None:
        """Those who have started may still finish."""
        with self._changing_state() as state:
            state.is_closed = is_closed

    def set_verdict(self, name: str, keep: bool | None) -> None:
        """Keep or exclude a participant whatever the rules say; None leaves it to the rules."""
        participant = self._named(name)
        with self._changing_state() as state:
            state.verdicts.pop(participant.id, None)
            state.verdicts |= {} if keep is None else {participant.id: keep}

    def erase(self, name: str) -> None:
        """Remove a participant, named by pseudonym or link id, from the database and the folder."""
        participant = self._named(name)
        if self.store.state().has_durable_folder and not self.settings.durable_folder:
            raise PhompError("This study has a durable folder too. Name it in PHOMP_DURABLE.")
        with self._lock_of(participant.key):
            self.store.erase(participant)

    def is_under_way(self) -> bool:
        """Open, or closed while somebody is still at it."""
        return not self.store.state().is_closed or self.store.has_unfinished(now(_AWAY_AFTER_S))

    def _named(self, name: str) -> Participant:
        wanted = name.strip().casefold()
        for each in self.store.participants():
            if wanted == each.id or each.key == f"link:{wanted}":
                return each
        raise PhompError(f"The study {self.settings.name} has no participant {excerpt(name)}.")

    def _free_slot(self) -> int:
        if self.store.state().is_closed:
            raise PhompError("This study is closed. Thank you for your interest.")
        taken = self.store.slots() | self._joining
        if len(taken) >= self.settings.max_participants:
            raise PhompError("This study is full. Thank you for your interest.")
        return min(set(range(len(taken) + 1)) - taken)

    def _lock_of(self, key: str) -> threading.Lock:
        return self._locks[hash(key) % _LOCKS]

    @contextmanager
    def _changing_state(self) -> Iterator[StudyState]:
        with self._managing:
            state = self.store.state()
            yield state
            self.store.save(state)
