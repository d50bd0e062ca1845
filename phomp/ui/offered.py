"""The models in the app's lists, which a server's owner can set."""

import os
import re

from phomp.speech import options
from phomp.symbolism import phonemes, scores


def causal_models() -> dict[str, str]:
    """Each offered model's label, by its name: those of `PHOMP_MODELS`, or phomp's own."""
    return _listed(os.environ.get("PHOMP_MODELS", ""), scores.MODEL_LABELS)


def ticked_models() -> list[str]:
    """The causal models that score a pair until a visitor chooses others."""
    offered = causal_models()
    tiny = [n for n in scores.TINY_MODELS if n != "tiny-phoneme" or phonemes.is_installed()]
    return [n for n in (*scores.DEFAULT_MODELS, *tiny) if n in offered] or list(offered)[:3]


def speech_models() -> dict[str, str]:
    """Each offered model's label, by its name: those of `PHOMP_SPEECH_MODELS`, or phomp's own."""
    return _listed(os.environ.get("PHOMP_SPEECH_MODELS", ""), options.MODEL_LABELS)


def _listed(text: str, known: dict[str, str]) -> dict[str, str]:
    """
    >>> _listed("a/known, a/new; /models/mine = Our model,", {"a/known": "Known", "a/b": "B"})
    {'a/known': 'Known', 'a/new': 'a/new', '/models/mine': 'Our model'}
    >>> _listed(" ", {"a/known": "Known"})
    {'a/known': 'Known'}
    """
    entries = (map(str.strip, entry.partition("=")) for entry in re.split("[,;\n]", text))
    listed = {name: label or known.get(name, name) for name, _, label in entries if name}
    return listed or dict(known)
