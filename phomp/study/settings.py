"""A study's definition: one TOML file, in which every setting has the paper's study as default."""

import os
import re
import tomllib
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from phomp.core.errors import PhompError
from phomp.core.paths import StrPath
from phomp.core.tables import read_text

MIN_SECRET_LENGTH = 12
_FROM_ENVIRONMENT = {"durable_folder": "PHOMP_DURABLE", "completion_code": "PHOMP_COMPLETION_CODE"}


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Texts(_Section):
    """Plain text; a blank line starts a paragraph."""

    title: str = "Which word fits?"
    consent: str = (
        "This study asks how people understand words that they have never seen. It takes about "
        "eight minutes.\n\nWe store your choices, how long each took and how you made it, whether "
        "you left the window, your first language, and the id in your link if it has one. We do "
        "not store your name or IP address. You may stop at any time, and may ask the researcher "
        "to erase your answers."
    )
    instructions: str = (
        "You will see two sentences that differ in one made-up word. Choose the one in which that "
        "word fits better. Go by your first impression. A few trials only check that you are "
        "reading, and tell you what to choose."
    )
    question: str = "In which sentence does the made-up word fit better?"
    check: str = "This trial checks that you are reading. Choose {side}."
    language_question: str = "What is your first language?"
    debrief: str = (
        "Thank you. Some clusters of sounds recur in English words of like meaning, and are called "
        "phonesthemes. In each pair, one word had a cluster that suited its sentence. We are "
        "studying whether people sense this in new words, and whether language models do."
    )


class Settings(_Section):
    name: str = Field("paper", pattern=r"^[a-z0-9][a-z0-9_-]{0,59}$")
    recruitment: Literal["open", "prolific"] = "open"
    completion_code: str = Field("", pattern=r"^[\w-]{0,64}$")
    max_participants: int = Field(1000, ge=1, le=100_000)
    durable_folder: Path | None = None
    simulated: bool = False

    items: Path | None = None
    phonesthemes: tuple[str, ...] = ()
    pairs_per_phonestheme: int | None = Field(None, ge=1)
    design: Literal["standard", "crossed"] = "standard"
    trials: int | None = Field(None, ge=1, le=1000)
    attention_checks: int = Field(2, ge=0, le=20)
    practice: tuple[str, ...] = Field((), max_length=20)
    seed: int = 0

    max_failed_checks: int = Field(0, ge=0)
    min_median_rt_ms: float = Field(1000, ge=0)
    texts: Texts = Texts()

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.recruitment == "prolific" and not self.completion_code:
            raise ValueError("a Prolific study needs the completion_code that Prolific gives you")
        if "{side}" not in self.texts.check:
            raise ValueError("texts.check must say what to choose, with {side} for A or B")
        return self


def load_settings(path: StrPath | None = None) -> Settings:
    """This file's study, or that of `PHOMP_STUDY`, or the paper's."""
    path = path or os.environ.get("PHOMP_STUDY")
    values: dict = {}
    source = Path(path).name if path else "the study's settings"
    if path:
        try:
            values = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            advice = "Put text in straight quotes, and a Windows path in 'single' ones."
            raise PhompError(f"{source} is not valid TOML: {error}. {advice}") from error
        values = {key.lower(): value for key, value in values.items()}
        values.setdefault("name", re.sub("[^a-z0-9]+", "-", Path(path).stem.lower()).strip("-"))
        for key in ("recruitment", "design", "name"):
            if isinstance(values.get(key), str):
                values[key] = values[key].lower()
        for key in ("items", "durable_folder"):
            if isinstance(values.get(key), str):
                values[key] = Path(path).expanduser().parent / Path(values[key]).expanduser()
    values |= {key: os.environ[name] for key, name in _FROM_ENVIRONMENT.items() if os.getenv(name)}
    try:
        return Settings(**values)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".replace(
                "Extra inputs are not permitted", "there is no such setting here"
            ).removeprefix(": Value error, ")
            for fault in error.errors()
        ]
        raise PhompError(f"Mend {source}: {'; '.join(faults)}.") from error


def researcher_secret() -> str | None:
    secret = os.environ.get("PHOMP_SECRET") or None
    if secret and len(secret) < MIN_SECRET_LENGTH:
        raise PhompError(f"PHOMP_SECRET needs {MIN_SECRET_LENGTH} characters or more.")
    return secret
