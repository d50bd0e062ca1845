"""An acoustic model, set to one language."""

import os

import numpy as np

from phomp.core import hub
from phomp.core.errors import PhompError
from phomp.core.paths import StrPath
from phomp.core.progress import Progress, silent
from phomp.speech.acoustic import ACOUSTIC_MODELS
from phomp.speech.audio import Recording, open_recording
from phomp.speech.emissions import Emissions
from phomp.speech.languages import is_english
from phomp.speech.normalize import Alphabet
from phomp.speech.options import DEFAULT_MODEL, MAX_MINUTES, Precision


class Listener:
    def __init__(
        self,
        model: StrPath = DEFAULT_MODEL,
        language: str | None = None,
        precision: Precision = "auto",
        progress: Progress = silent,
    ) -> None:
        if precision not in ACOUSTIC_MODELS:
            raise PhompError(f"The precision is {' or '.join(ACOUSTIC_MODELS)}.")
        self._model = hub.load(ACOUSTIC_MODELS[precision], os.fspath(model).strip(), progress)
        self.adapter = self._model.adapter_for(language)
        self.checkpoint, self.sample_rate = self._model.checkpoint, self._model.sample_rate
        self.version = f"{self.checkpoint.version}/{self.adapter}/{precision}"
        """Listeners of one version hear the same in a recording."""
        self.labels = self._model.labels(self.adapter, progress)
        self.alphabet = Alphabet(self.labels)
        self.is_english = is_english(self.checkpoint, self.adapter or language)

    def open(
        self, audio: StrPath, max_minutes: float = MAX_MINUTES, progress: Progress = silent
    ) -> Recording:
        return open_recording(audio, self.sample_rate, max_minutes, progress=progress)

    def listen(self, audio: Recording | np.ndarray, progress: Progress = silent) -> Emissions:
        """The acoustic pass, over mono samples at `sample_rate`."""
        recording = audio if isinstance(audio, Recording) else Recording.of(audio)
        return self._model.emit(recording, self.adapter, progress)
