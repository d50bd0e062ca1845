"""A tuned recogniser's settings, in one file that holds its text too."""

import json
from dataclasses import asdict
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from phomp.core.errors import PhompError
from phomp.core.paths import StrPath, existing_file, replacing
from phomp.core.tables import read_text
from phomp.speech.options import Weights


class Settings(BaseModel, frozen=True):
    format: Literal[1] = 1
    model: str
    language: str | None = None
    weights: Weights
    recommended: str
    """The decoder whose transcript goes into text and subtitle files."""
    lm: str | None = None
    word_list: str | None = None
    sentences: tuple[str, ...] | None = None
    """None for the model's default text."""

    @classmethod
    def load(cls, path: StrPath) -> "Settings":
        try:
            return cls.model_validate_json(read_text(path))
        except ValidationError as error:
            fault = error.errors()[0]
            where = f" ({'.'.join(map(str, fault['loc']))})" if fault["loc"] else ""
            raise PhompError(
                f"{existing_file(path).name} is not a settings file, or it is damaged{where}. "
                "Use the settings.json that phomp evaluate --tune saves."
            ) from error

    def save(self, path: StrPath) -> None:
        with replacing(path) as draft:
            draft.write_text(json.dumps(self.model_dump(), ensure_ascii=False, indent=1), "utf-8")

    @property
    def arguments(self) -> dict[str, Any]:
        """For a `Transcriber`."""
        named = self.model_dump(include={"model", "language", "lm", "word_list"})
        return {**named, "text": self.sentences, **asdict(self.weights)}
