"""Download and prepare models ahead of their use."""

from collections.abc import Iterator, Sequence

from phomp.core.checkpoints import locate
from phomp.core.progress import Progress, silent
from phomp.speech.adapt.settings import PRESET_MODELS
from phomp.speech.languages import adapter_languages, choose_adapter
from phomp.speech.transcribe import Transcriber
from phomp.symbolism.scoring import Scorer


def fetch(
    causal: Sequence[str],
    speech: Sequence[str],
    languages: Sequence[str] = (),
    progress: Progress = silent,
) -> Iterator[str]:
    """Load each model once, and yield its name when it is ready for use offline.

    `languages` are adapters of the speech models that have any, or else of MMS.
    """
    # A misspelt name or language should not come to light after gigabytes.
    for name in causal:
        locate(name, progress)
    adapters = {name: _adapters(name, languages, progress) for name in speech}
    if languages and not any(adapters.values()):
        mms = PRESET_MODELS["paper"]
        adapters[mms] = _adapters(mms, languages, progress)

    for name in dict.fromkeys(causal):
        Scorer(name, progress=progress)
        yield name
    for name, codes in adapters.items():
        for code in codes or [""]:
            # This also compiles the search, and stores the default n-grams for English.
            Transcriber(name, language=code or None, progress=progress)
            yield f"{name} {code}".strip()


def _adapters(name: str, languages: Sequence[str], progress: Progress) -> list[str]:
    checkpoint = locate(name, progress)
    codes = adapter_languages(checkpoint)
    wanted: Sequence[str | None] = languages or [None]
    return [choose_adapter(checkpoint, codes, language) for language in wanted if codes]
