"""Find a model's files in a folder, among those that ship, in the download cache or on the Hub."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import huggingface_hub as hf
from huggingface_hub import errors as hf_errors
from huggingface_hub.utils import tqdm

from phomp.core.errors import PhompError, excerpt
from phomp.core.paths import MODELS
from phomp.core.progress import Progress, silent

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)
# Settings, vocabularies and the model card; never a repository's code.
_SMALL_FILE = re.compile(r"[^/]+\.(json|txt|model|tiktoken|jinja)|README\.md")
_MODEL_FILE = re.compile(r"(config|tokenizer|vocab)\.json|.*\.(safetensors|bin)")
_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
_VOCABULARIES = ("tokenizer.json", "vocab.json", "vocab.txt", "*.model", "*.tiktoken")


@dataclass(frozen=True)
class Checkpoint:
    """A model's folder. `revision` is a Hub commit, a shipped model's hash, or None."""

    name: str
    folder: Path
    revision: str | None

    @property
    def version(self) -> str:
        """Changes whenever the model does, as when a folder is saved over."""
        if self.revision:
            return self.revision
        files = sorted(file for file in self.folder.iterdir() if _MODEL_FILE.fullmatch(file.name))
        stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return hashlib.sha256(repr(stamps).encode()).hexdigest()

    @property
    def has_weights(self) -> bool:
        shards = self._shards()
        if shards:
            return all((self.folder / shard).is_file() for shard in shards)
        return any((self.folder / file).is_file() for file in _WEIGHT_FILES)

    def settings(self, name: str) -> dict[str, Any]:
        """One of the model's JSON files; empty if it has none of that name."""
        file = self.folder / name
        try:
            return dict(json.loads(file.read_bytes())) if file.is_file() else {}
        except (OSError, ValueError, TypeError) as error:
            raise PhompError(f"The {name} of {self.name} is damaged. Save it again.") from error

    def fetch_weights(self, progress: Progress = silent) -> None:
        if not self.has_weights and not (
            all(self.fetch([shard], progress) for shard in self._shards())
            if self._shards()
            else self.fetch(list(_WEIGHT_FILES), progress)
        ):
            raise PhompError(f"{self.name} has no PyTorch weights. Choose another model.")

    def fetch(self, alternatives: list[str], progress: Progress = silent) -> bool:
        """Bring the first of these files that the model has into its folder, if it has one."""
        if any((self.folder / file).is_file() for file in alternatives):
            return True
        if self.revision is None:
            return False
        for file in alternatives:
            with _hub_errors(self.name):
                try:
                    bar = _download_bar(f"Downloading {self.name}", progress)
                    hf.hf_hub_download(self.name, file, revision=self.revision, tqdm_class=bar)
                    return True
                except hf_errors.RemoteEntryNotFoundError:
                    continue
        return False

    def _shards(self) -> list[str]:
        for file in _WEIGHT_FILES:
            if shards := self.settings(f"{file}.index.json").get("weight_map"):
                return sorted(set(shards.values()))
        return []


def locate(name: str, progress: Progress = silent, *, needs_tokenizer: bool = True) -> Checkpoint:
    """A model's folder with all but the weights in it. A cached model needs no network."""
    folder = Path(name).expanduser()
    if name and os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises on an overlong name
        checkpoint = Checkpoint(name, folder.resolve(), None)
    elif name in {config.parent.name for config in MODELS.glob("*/config.json")}:
        checkpoint = _shipped(name)
    elif len(name) < 200 and _HUB_NAME.fullmatch(name):
        with _hub_errors(name):
            checkpoint = _cached(name, needs_tokenizer) or _download_small_files(name, progress)
    else:
        raise PhompError(
            f"{excerpt(name)} is neither a folder nor a model name. "
            "Give a Hub name, such as owner/model, or a folder that holds a saved model."
        )
    if not (checkpoint.folder / "config.json").is_file():
        raise PhompError(f"{name} has no config.json. Choose a model saved by transformers.")
    if needs_tokenizer and not _has_vocabulary(checkpoint.folder):
        raise PhompError(f"{name} has no tokenizer. Choose a model saved with its tokenizer.")
    return checkpoint


def is_at_hand(name: str) -> bool:
    """Whether a shipped or Hub model would load with no download."""
    return (MODELS / name).is_dir() or _cached(name, needs_tokenizer=True) is not None


@cache
def _shipped(name: str) -> Checkpoint:
    weights = (MODELS / name / _WEIGHT_FILES[0]).read_bytes()
    return Checkpoint(name, MODELS / name, hashlib.sha256(weights).hexdigest())


def _has_vocabulary(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _VOCABULARIES)


def _cached(name: str, needs_tokenizer: bool) -> Checkpoint | None:
    config = hf.try_to_load_from_cache(name, "config.json")
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    checkpoint = Checkpoint(name, folder, folder.name)
    # The weights come last, so a download that has them is whole.
    is_whole = checkpoint.has_weights and (_has_vocabulary(folder) or not needs_tokenizer)
    return checkpoint if is_whole else None


def _download_small_files(name: str, progress: Progress) -> Checkpoint:
    progress(f"Looking up {name}", None)
    # model_info fails at once without a network; the other calls retry for half a minute.
    listed = hf.model_info(name, timeout=20).siblings or []
    files = [file.rfilename for file in listed if _SMALL_FILE.fullmatch(file.rfilename)]
    bar = _download_bar(f"Looking up {name}", silent)
    folder = Path(
        hf.snapshot_download(name, allow_patterns=files or ["config.json"], tqdm_class=bar)
    )
    return Checkpoint(name, folder, folder.name)


def _download_bar(message: str, progress: Progress) -> type[tqdm]:
    class Bar(tqdm):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **{**kwargs, "disable": True})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if self.total:
                progress(f"{message} ({self.total / 1e6:,.0f} MB, once)", self.n / self.total)

    return Bar


@contextmanager
def _hub_errors(name: str) -> Iterator[None]:
    try:
        yield
    except hf_errors.GatedRepoError as error:
        raise PhompError(
            f"{name} is gated. Accept its terms on huggingface.co, then run: hf auth login"
        ) from error
    except (hf_errors.HfHubHTTPError, hf_errors.HFValidationError) as error:
        status = getattr(getattr(error, "response", None), "status_code", 404)
        if status in (401, 403, 404):
            raise PhompError(
                f"There is no folder or public Hub model named {name}. Check the spelling; "
                "for a private model, first run: hf auth login"
            ) from error
        raise PhompError(f"The Hub cannot serve {name} now ({status}). Try again later.") from error
    except (OSError, hf_errors.HTTPError) as error:
        if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
            raise PhompError(f"Cannot store {name}: {error.strerror}.") from error
        raise PhompError(
            f"{name} is not on this computer yet, and the Hub cannot be reached. "
            "Connect to the internet for its first use, or choose a model you have used before."
        ) from error
