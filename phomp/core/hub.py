"""Load models onto the best device, in a cache of bounded memory."""

import gc
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import psutil
import torch
import transformers

from phomp.core.checkpoints import Checkpoint, locate
from phomp.core.errors import PhompError
from phomp.core.progress import Progress, silent

DEFAULT_CACHE_GB = 8.0
_TRAINING_ONLY_WEIGHTS = ("masked_spec_embed",)


@dataclass(frozen=True)
class ModelKind[T]:
    """A family of models: its transformers class, its name in messages, and its wrapper."""

    auto_class: str
    description: str
    wrap: Callable[[Checkpoint, Any], T]


class ModelCache:
    """Keeps the most recently used models within a budget of bytes, and always the last one."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        # A job may go on using one that was dropped, and a second copy would double its memory.
        self._in_use: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._in_use.get(key)

    def add[T](self, key: Hashable, size: int, budget: float, build: Callable[[], T]) -> T:
        """Make room first, so that the old and the new never fill the memory together."""
        with self._lock:
            held = len(self._entries)
            while self._entries and size + sum(n for _, n in self._entries.values()) > budget:
                self._entries.popitem(last=False)
            evicted = len(self._entries) < held
        if evicted:
            gc.collect()
        model = build()
        with self._lock:
            self._entries[key] = (model, size)
            self._in_use[key] = model
        return model


_cache = ModelCache()
_loading = threading.Lock()  # transformers patches torch globally while it builds a model


def best_device() -> torch.device:
    """`PHOMP_DEVICE`, or a GPU where there is one."""
    if chosen := os.environ.get("PHOMP_DEVICE"):
        try:
            return torch.empty(0, device=chosen).device
        except (RuntimeError, AssertionError) as error:
            raise PhompError(f"PHOMP_DEVICE={chosen} is not available. Try cpu.") from error
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def load[T](kind: ModelKind[T], name: str, progress: Progress = silent) -> T:
    """The model of this Hub name or folder, in float32, from the cache if it is there."""
    checkpoint = locate(name, progress)
    key = (kind, checkpoint.folder, checkpoint.version)
    if (model := _cache.get(key)) is not None:
        return model

    device = best_device()
    size = _prepare(kind, checkpoint, device, progress)
    budget = min(_cache_budget_in_bytes(), 0.6 * _memory_in_bytes(device))
    with _loading, _loading_errors(kind, name):
        if (model := _cache.get(key)) is not None:
            return model
        return _cache.add(key, size, budget, lambda: _build(kind, checkpoint, device))


def load_unshared[T](kind: ModelKind[T], checkpoint: Checkpoint, progress: Progress = silent) -> T:
    """A copy outside the cache, which the caller may change."""
    device = best_device()
    _prepare(kind, checkpoint, device, progress)
    with _loading, _loading_errors(kind, checkpoint.name):
        return _build(kind, checkpoint, device)


def _prepare(
    kind: ModelKind, checkpoint: Checkpoint, device: torch.device, progress: Progress
) -> int:
    """Fetch the weights of a model that fits in memory. Gives its size in bytes."""
    name = checkpoint.name
    progress(f"Loading {name}", None)
    with _loading, _loading_errors(kind, name):
        size = _size_in_bytes(kind, checkpoint)
    if size > (memory := _memory_in_bytes(device)):
        raise PhompError(
            f"{name} needs {size / 1e9:,.0f} GB in float32 and this computer has "
            f"{memory / 1e9:,.0f} GB. Choose a smaller model."
        )
    checkpoint.fetch_weights(progress)
    progress(f"Loading {name}", None)
    return size


def _cache_budget_in_bytes() -> float:
    try:
        return float(os.environ.get("PHOMP_MODEL_CACHE_GB") or DEFAULT_CACHE_GB) * 1e9
    except ValueError as error:
        raise PhompError("PHOMP_MODEL_CACHE_GB must be a number, such as 8.") from error


def _memory_in_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    return psutil.virtual_memory().total


def _size_in_bytes(kind: ModelKind, checkpoint: Checkpoint) -> int:
    config = transformers.AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
    with torch.device("meta"):
        shell = getattr(transformers, kind.auto_class).from_config(config, trust_remote_code=False)
    return 4 * shell.num_parameters()


def _build[T](kind: ModelKind[T], checkpoint: Checkpoint, device: torch.device) -> T:
    network, report = getattr(transformers, kind.auto_class).from_pretrained(
        checkpoint.folder, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
    )
    # transformers fills a missing layer with random numbers and goes on.
    missing = [key for key in report["missing_keys"] if not key.endswith(_TRAINING_ONLY_WEIGHTS)]
    if missing:
        raise PhompError(
            f"{checkpoint.name} has no trained weights for {min(missing)}. "
            f"Choose {kind.description}."
        )
    return kind.wrap(checkpoint, network.to(device).eval().requires_grad_(False))


@contextmanager
def _loading_errors(kind: ModelKind, name: str) -> Iterator[None]:
    """Keep transformers quiet, and turn whatever a strange checkpoint raises into one message."""
    logging = transformers.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except PhompError:
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:200].rstrip(".")
        if "trust_remote_code" in str(error):
            reason = "it needs its own code, which phomp never runs"
        elif "Unrecognized configuration class" in reason:
            reason = "it is another kind of model"
        raise PhompError(f"Cannot load {name}: {reason}. Choose {kind.description}.") from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
