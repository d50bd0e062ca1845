"""Get ready while the first visitor reads the first page. Nothing is downloaded for that."""

import threading
from contextlib import suppress
from functools import cache

from phomp.core.checkpoints import is_at_hand
from phomp.core.errors import PhompError
from phomp.speech.options import DEFAULT_MODEL
from phomp.symbolism.pair_files import load_pairs
from phomp.symbolism.scores import DEFAULT_MODELS, TINY_MODELS
from phomp.ui.benchmark_shelf import prepare_opening_view
from phomp.ui.common import SCORING, SPEECH, import_libraries
from phomp.ui.offered import speech_models, ticked_models

_PAIRS_REHEARSED = 8
_SMALL = (*DEFAULT_MODELS, *TINY_MODELS)  # an owner's own might not fit in memory together


@cache
def start() -> None:
    threading.Thread(target=_warm_up, daemon=True).start()


def _warm_up() -> None:
    for step in (_scoring, prepare_opening_view, _speech):
        with suppress(PhompError):  # a visitor who asks for it is told
            step()


def _scoring() -> None:
    import_libraries(SCORING)
    from phomp.symbolism.scoring import explain_with_each

    models = [name for name in ticked_models() if name in _SMALL and is_at_hand(name)]
    pairs = load_pairs()
    for pair in pairs[:: len(pairs) // _PAIRS_REHEARSED]:  # of several lengths
        explain_with_each(pair, models)


def _speech() -> None:
    import_libraries(SPEECH)
    from phomp.speech.search.engine import warm_up
    from phomp.speech.transcribe import Transcriber

    warm_up()
    if DEFAULT_MODEL in speech_models() and is_at_hand(DEFAULT_MODEL):
        Transcriber()
