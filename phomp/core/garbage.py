"""The garbage collector's settings, for a process that is phomp's own."""

import atexit
import gc


def collect_less() -> None:
    """torch and transformers import a million objects, which it would go through many times."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
