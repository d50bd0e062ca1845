"""Run a CTC model over audio of any length."""

import threading
from functools import partial
from typing import Any, get_args

import numpy as np
import torch
import transformers
from scipy.ndimage import uniform_filter1d

from phomp.core.checkpoints import Checkpoint
from phomp.core.errors import PhompError
from phomp.core.hub import ModelKind
from phomp.core.progress import Progress, silent
from phomp.speech.audio import Recording
from phomp.speech.emissions import Emissions
from phomp.speech.fast_encoder import speed_up_encoder
from phomp.speech.languages import adapter_files, adapter_languages, choose_adapter
from phomp.speech.normalize import spaced
from phomp.speech.options import DEFAULT_MODEL, Precision
from phomp.speech.windows import WHOLE_S, windows


class AcousticModel:
    def __init__(self, checkpoint: Checkpoint, network: Any, precision: Precision) -> None:
        self.checkpoint = checkpoint
        self.languages = adapter_languages(checkpoint)
        self._network = network
        self._features = transformers.AutoFeatureExtractor.from_pretrained(
            checkpoint.folder, trust_remote_code=False
        )
        self.sample_rate: int = self._features.sampling_rate
        self._adapter: str | None = None
        self._labels: dict[str | None, tuple[str, ...]] = {}
        # An adapter is state on the network, which all requests share.
        self._lock = threading.Lock()
        speed_up_encoder(network.base_model, precision)

    def adapter_for(self, language: str | None) -> str | None:
        return choose_adapter(self.checkpoint, self.languages, language) if self.languages else None

    def labels(self, adapter: str | None, progress: Progress = silent) -> tuple[str, ...]:
        """What each output writes: "" for the blank and other special tokens, " " between words."""
        if adapter not in self._labels:
            self._fetch(adapter, progress)
            with self._lock:
                self._switch_to(adapter)
                self._labels[adapter] = self._read_labels(adapter)
        return self._labels[adapter]

    def emit(
        self, recording: Recording, adapter: str | None, progress: Progress = silent
    ) -> Emissions:
        """Long audio runs in overlapping windows, joined where both hear a pause."""
        labels = self.labels(adapter, progress)
        blanks = [index for index, label in enumerate(labels) if not label]
        is_long = recording.length > WHOLE_S * self.sample_rate
        hop = self._hop(adapter) if is_long else 1
        pieces: list[np.ndarray] = []
        frames = 0
        for samples, start in windows(recording.pieces(), self.sample_rate, hop):
            progress("Listening", start / recording.length)
            piece = self._run(samples, adapter)
            shared, frames = frames - start // hop, start // hop + len(piece)
            if shared > 0:
                pieces[-1], piece = _cut_at_a_pause(pieces[-1], piece, shared, blanks)
            pieces.append(piece)
        return Emissions(np.concatenate(pieces), labels, recording.length / self.sample_rate)

    def _hop(self, adapter: str | None) -> int:
        """Samples a frame, which not every architecture states."""
        short, long = (
            len(self._run(np.ones(seconds * self.sample_rate, np.float32), adapter))
            for seconds in (1, 3)
        )
        return round(2 * self.sample_rate / (long - short))

    @torch.inference_mode()
    def _run(self, samples: np.ndarray, adapter: str | None) -> np.ndarray:
        # One window at a time: padding would change what a group-norm model hears.
        inputs = self._features(samples, sampling_rate=self.sample_rate, return_tensors="pt")
        with self._lock:
            self._switch_to(adapter)
            logits = self._network(**inputs.to(self._network.device)).logits[0]
        return logits.float().log_softmax(dim=1).cpu().numpy()

    def _fetch(self, adapter: str | None, progress: Progress) -> None:
        if adapter and not self.checkpoint.fetch(adapter_files(adapter), progress):
            raise PhompError(
                f"{self.checkpoint.name} has no adapter for {adapter}. Choose another."
            )

    def _switch_to(self, adapter: str | None) -> None:
        if adapter != self._adapter:
            self._adapter = None
            try:
                with torch.inference_mode(False):
                    self._network.load_adapter(adapter)
            except (OSError, ValueError, RuntimeError) as error:
                raise PhompError(f"The {adapter} adapter is damaged. Download it again.") from error
            self._adapter = adapter

    def _read_labels(self, adapter: str | None) -> tuple[str, ...]:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            self.checkpoint.folder,
            trust_remote_code=False,
            **({"target_lang": adapter} if adapter else {}),
        )
        # The tokenizer can have more entries than the head, or fewer.
        tokens = tokenizer.convert_ids_to_tokens(list(range(self._network.config.vocab_size)))
        blank = self._network.config.pad_token_id if not adapter else tokenizer.pad_token_id
        boundary = getattr(tokenizer, "word_delimiter_token", None) or "|"
        special = {*tokenizer.all_special_tokens, None} - {boundary}
        # Each phoneme of a phoneme recogniser counts as a word.
        gap = " " if "Phoneme" in type(tokenizer).__name__ else ""
        return tuple(
            ""
            if token in special or index == blank
            else " "
            if token == boundary
            else gap + spaced(token)
            for index, token in enumerate(tokens)
        )


def _cut_at_a_pause(
    first: np.ndarray, second: np.ndarray, shared: int, blanks: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Two windows may place a letter a frame apart, so a cut beside one could lose or double it."""
    heard = [np.exp(part[:, blanks]).sum(axis=1) for part in (first[-shared:], second[:shared])]
    calm = uniform_filter1d(np.minimum(*heard), size=5)
    margin = shared // 4  # near its edge a window lacks context
    cut = margin + int(calm[margin : shared - margin].argmax())
    return first[: len(first) - shared + cut], second[cut:]


ACOUSTIC_MODELS = {
    precision: ModelKind(
        "AutoModelForCTC",
        f"a CTC speech recogniser, such as {DEFAULT_MODEL}",
        partial(AcousticModel, precision=precision),
    )
    for precision in get_args(Precision)
}
