"""What one request may ask. Tables are keyed by whether the app is local."""

import math
import os
import time
from collections.abc import Sequence
from typing import Any

from phomp.core.encodings import SizeLimit
from phomp.core.errors import PhompError
from phomp.core.progress import Progress, silent
from phomp.speech.options import MAX_MINUTES, Weights

PER_PHONESTHEME = {True: 1000, False: 20}
RECORDING_MINUTES = {True: MAX_MINUTES, False: 10}
UNPACKED_GB = {True: None, False: 0.5}
WIDEST_BEAM = 500
_HOSTED_CHARACTERS = 5_000_000
_JOB_MINUTES = {True: math.inf, False: 15}


def tighten_for_sharing() -> None:
    """The limits that hold for the whole process."""
    SizeLimit.text, SizeLimit.ngram_model = 25, 100  # a small upload may unpack to a large text
    # The defaults and one large model. Loading that takes half as much again, of a Space's 16 GB.
    os.environ.setdefault("PHOMP_MODEL_CACHE_GB", "6")


def takes_corpora(*, local: bool) -> bool:
    return local or os.environ.get("PHOMP_LAB") == "1"


def check_ngram_file(path: str | None, *, local: bool) -> None:
    """KenLM trusts its binaries: a damaged one would end the server's process."""
    from phomp.core.ngram.model import is_kenlm_binary

    if path and not local and is_kenlm_binary(path):
        raise PhompError("This server takes no KenLM binaries. Upload the ARPA file, or the text.")


def checked_text(lines: Sequence[str], *, local: bool) -> Sequence[str]:
    if not local and sum(map(len, lines)) > (most := _HOSTED_CHARACTERS):
        raise PhompError(f"This server takes {most:,} characters of text. Use a part of it.")
    return lines


def checked_weights(*values: Any, local: bool) -> Weights:
    weights = Weights(*values)
    if not local and weights.beam_width > WIDEST_BEAM:
        raise PhompError(f"This server's widest beam is {WIDEST_BEAM}.")
    return weights


def timed(progress: Progress = silent, *, local: bool) -> Progress:
    """Progress that ends a job which has run too long."""
    minutes = _JOB_MINUTES[local]
    deadline = time.monotonic() + 60 * minutes

    def report(message: str, share: float | None) -> None:
        if time.monotonic() > deadline:
            raise PhompError(f"This server stops a job after {minutes} minutes. Try a smaller one.")
        progress(message, share)

    return report
