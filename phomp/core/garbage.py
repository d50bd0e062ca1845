"""The garbage collector's settings, for a process that is phomp's own."""

import atexit
import gc
import os
import sys


def collect_less() -> None:
    """torch and transformers import a million objects, which it would go through many times."""
    gc.set_threshold(20_000)
    atexit.register(_leave_uncollected)


def _leave_uncollected() -> None:
    """The last collection would take two seconds."""
    gc.freeze()
    # Triton, which comes with torch on Linux, would list what is left as leaks.
    sys.stderr.flush()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
