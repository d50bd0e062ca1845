"""The main jobs as named endpoints, which take and give plain data."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict

import gradio as gr

from phomp.core.errors import PhompError
from phomp.speech.options import Weights
from phomp.symbolism.pairs import MinimalPair
from phomp.ui import limits, uploads
from phomp.ui.common import RESEARCH, SCORING, SPEECH, check_offered, import_libraries
from phomp.ui.offered import causal_models, speech_models


def build(*, local: bool) -> None:
    first_causal, first_speech = next(iter(causal_models())), next(iter(speech_models()))

    def score(pair: str, model: str = first_causal) -> dict:
        """A pair's sentence, word and gloss scores, in nats."""
        with _job(SCORING):
            from phomp.symbolism.scoring import Scorer

            check_offered(model, causal_models(), local=local)
            return Scorer(model).score(MinimalPair.parse(pair)).iloc[0].to_dict()

    def benchmark(model: str = first_causal, per_phonestheme: int = 5) -> list:
        """The benchmark's summary on a sample of the shipped pairs: a row a phonestheme."""
        with _job((*RESEARCH, *SCORING)):
            from phomp.symbolism.benchmark.result import run_benchmark

            check_offered(model, causal_models(), local=local)
            most = limits.PER_PHONESTHEME[local]
            if not isinstance(per_phonestheme, int) or not 1 <= per_phonestheme <= most:
                raise PhompError(f"This server scores from 1 to {most} pairs a phonestheme.")
            result = run_benchmark(model, None, per_phonestheme, progress=limits.timed(local=local))
            return json.loads(result.rows().reset_index().to_json(orient="records"))

    def transcribe(
        audio: gr.FileData,
        model: str = first_speech,
        language: str = "",
        text: str = "",
        beam_width: int = Weights.beam_width,
        alpha: float = Weights.alpha,
        beta: float = Weights.beta,
    ) -> dict:
        """Each decoder's transcript. `text` holds sentences for the n-grams, one a line."""
        # Gradio checks a path only if it comes marked as a file.
        if not isinstance(audio, dict) or not uploads.is_upload(file := str(audio.get("path"))):
            raise gr.Error("Upload the recording, with handle_file.", print_exception=False)
        with nullcontext() if local else uploads.holding(file), _job(SPEECH):
            from phomp.speech.transcribe import Transcriber

            check_offered(model, speech_models(), local=local)
            lines = limits.checked_text(text.splitlines(), local=local) or None
            weights = asdict(limits.checked_weights(beam_width, alpha, beta, local=local))
            own = Transcriber(model, lines, language=language or None, store=local, **weights)
            progress = limits.timed(local=local)
            recording = own.listener.open(file, limits.RECORDING_MINUTES[local], progress)
            heard = own.lineup.decode(own.listener.listen(recording, progress), progress)
            return {name: transcript.text for name, transcript in heard.items()}

    def corpus(text: str) -> dict:
        """The eight sparsity measures of a text, a sentence on each line."""
        with _job(("speech.sparsity",)):
            from phomp.speech.sparsity import measure

            return asdict(measure(limits.checked_text(text.splitlines(), local=local)))

    for job in (score, benchmark, transcribe, corpus):
        gr.api(job, api_name=job.__name__, concurrency_limit=8)


@contextmanager
def _job(libraries: tuple[str, ...]) -> Iterator[None]:
    import_libraries(libraries)
    try:
        yield
    except PhompError as error:
        raise gr.Error(str(error), print_exception=False) from error
