"""Sound symbolism in language models, and n-grams in CTC speech recognition."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `import phomp` does not wait for torch.
_HOMES = {
    "Decoder": "phomp.speech.decode",
    "MinimalPair": "phomp.symbolism.pairs",
    "NgramModel": "phomp.core.ngram",
    "PhompError": "phomp.core.errors",
    "Scorer": "phomp.symbolism.scoring",
    "Transcriber": "phomp.speech.transcribe",
    "generate_pairs": "phomp.symbolism.generate",
    "run_benchmark": "phomp.symbolism.benchmark.result",
    "load_pairs": "phomp.symbolism.pair_files",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'phomp' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
