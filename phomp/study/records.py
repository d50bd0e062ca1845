"""What is stored about a study and about each participant."""

from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic import BaseModel, Field

FORMAT = 1


def now(minus_s: float = 0) -> str:
    return (datetime.now(UTC) - timedelta(seconds=minus_s)).isoformat(timespec="seconds")


class Document(BaseModel):
    format: int = FORMAT
    id: str
    key: str
    """What it is looked up by."""
    version: int = 0
    """Rises with each change, so that the newer of two copies is known."""


class StudyState(Document):
    items_hash: str = ""
    is_closed: bool = False
    verdicts: dict[str, bool] = {}
    """Participants whom the researcher keeps (True) or excludes, whatever the rules say."""
    has_durable_folder: bool = False


class Trial(BaseModel):
    """One trial of one participant, with the text as it is shown."""

    kind: Literal["trial", "check", "practice"]
    question: str
    sentences: list[tuple[str, str, str]]
    """A's and B's left part, word and right part."""
    control_side: Literal["a", "b"]
    phonestheme: str = ""
    treatment_phonestheme: str = ""
    pair_id: str = ""
    context: Literal["own", "crossed", ""] = ""


class Answer(BaseModel):
    number: int = Field(ge=0)
    side: Literal["a", "b"]
    rt_ms: float = Field(ge=0, allow_inf_nan=False)
    focus_losses: int = Field(0, ge=0, le=10**6)
    resumed: bool = False
    input: Literal["mouse", "touch", "pen", "key", "simulated"]


class SavedAnswer(Answer):
    answered_at: str = Field(default_factory=now)


class Participant(Document):
    slot: int | None
    """Their place in the balanced design; None for a preview."""
    link: dict[str, str]
    is_simulated: bool
    consent: str
    started_at: str = Field(default_factory=now)
    trials: list[Trial]
    answers: list[SavedAnswer] = []
    first_language: str = ""
    finished_at: str = ""
