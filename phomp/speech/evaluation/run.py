"""Evaluate every decoder on one corpus."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from phomp.core.errors import PhompError
from phomp.core.paths import StrPath
from phomp.core.progress import Progress, reported, silent
from phomp.speech.adaptation_record import Adaptation
from phomp.speech.corpus import Clip, Corpus, Skipped
from phomp.speech.error_rates import count_errors, error_rates
from phomp.speech.evaluation.advice import advise
from phomp.speech.evaluation.files import claim
from phomp.speech.evaluation.hearing import Heard, hear
from phomp.speech.evaluation.plan import Part, make_plan
from phomp.speech.evaluation.result import Evaluation, Rate, Utterance
from phomp.speech.evaluation.sources import Sources
from phomp.speech.evaluation.tuning import Surface, search_weights
from phomp.speech.language_models import Text
from phomp.speech.lexicon import Lexicon
from phomp.speech.lineup import Lineup
from phomp.speech.listener import Listener
from phomp.speech.normalize import is_unspaced
from phomp.speech.options import DEFAULT_MODEL, OPEN_VOCAB, Engine, Precision, Weights
from phomp.speech.search.engine import warm_up
from phomp.speech.settings import Settings
from phomp.speech.sparsity import measure

_NORMALISATIONS = {
    False: "in the model's own case and alphabet, with every letter kept",
    True: "after the paper's clean-up, which keeps case and full stops",
}


@dataclass(frozen=True)
class Setup:
    """The recogniser, as for a `Transcriber`, and how to test it."""

    model: StrPath = DEFAULT_MODEL
    text: Text | None = None
    lm: StrPath | None = None
    language: str | None = None
    word_list: str | None = None
    weights: Weights = field(default_factory=Weights)
    engine: Engine = "numba"
    precision: Precision = "auto"
    split: Part | None = None
    tune: bool = False
    paper_cleanup: bool = False
    """The corpus must have been loaded with it."""
    allow_leak: bool = False
    seed: int = 0
    store: bool = True


def evaluate(corpus: Corpus, setup: Setup, out: Path, progress: Progress = silent) -> Evaluation:
    """Emissions are kept under `out`, so that a stopped or repeated run goes on from them."""
    cache = claim(out)
    sources = Sources(
        setup.text, setup.lm, setup.word_list, setup.store, setup.paper_cleanup, progress
    )
    listener = Listener(setup.model, setup.language, setup.precision, progress)
    adaptation = Adaptation.of(listener.checkpoint)
    has_text = setup.text is not None
    plan = make_plan(
        corpus,
        adaptation,
        part=setup.split,
        has_text=has_text,
        tune=setup.tune,
        seed=setup.seed,
        progress=progress,
    )
    tainted = sources.check_ready_made(plan.scored, listener.alphabet, allow=setup.allow_leak)
    progress("Building the n-gram models", None)
    warm_up()
    built = sources.build(listener, plan.training, plan.scored, keep_whole=corpus.has_own_split)
    apart = sources.for_tuning(listener, built, plan.tuning) if setup.tune else {}

    normalize = str if setup.paper_cleanup else listener.alphabet.normalize
    skipped = list(corpus.skipped)

    def listen_to(clips: Sequence[Clip], what: str) -> list[Heard]:
        wordless = {clip for clip in clips if not normalize(clip.sentence)}
        skipped.extend(Skipped(c.id, "Its text has no words.") for c in clips if c in wordless)
        clips = [clip for clip in clips if clip not in wordless]
        message = f"Listening to {corpus.name}'s {what}"
        heard, unheard = hear(clips, listener, cache, progress, message)
        skipped.extend(unheard)
        if not heard:
            raise PhompError(
                f"None of {corpus.name}'s {what} can be used. {': '.join(skipped[-1])}"
            )
        return heard

    heard = listen_to(plan.scored, "clips")
    main_rate: Rate = "cer" if is_unspaced([clip.sentence for clip in corpus.clips]) else "wer"
    lineup, surfaces = Lineup(listener.labels, built.models, setup.weights, setup.engine), []
    if setup.tune:
        tuning = listen_to(plan.tuning, "tuning clips")
        surfaces = _tune(replace(lineup, models=apart), tuning, normalize, main_rate, progress)
        lineup = replace(lineup, weights=_tuned(setup.weights, surfaces))

    scored = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for utterance in pool.map(partial(_score, lineup, normalize), heard):
            scored.append(utterance)
            progress(f"Decoding {corpus.name}", len(scored) / len(heard))

    sparsity = None
    with suppress(PhompError):  # too little text to measure
        lines = reported(built.lines or (), progress, "Measuring the text", every=2000)
        sparsity = measure(map(normalize, lines))
    lm = built.models.get("5-gram") or sources.ready_made
    checkpoint = listener.checkpoint
    settings = Settings(
        model=checkpoint.name if checkpoint.revision else str(checkpoint.folder),
        language=listener.adapter or setup.language,
        weights=lineup.weights,
        recommended="greedy",
        lm=setup.lm and str(Path(setup.lm).resolve()),
        word_list=built.word_list,
        sentences=built.lines,
    )
    normalisation = _NORMALISATIONS[setup.paper_cleanup]
    found = Evaluation(
        corpus=corpus.name,
        scored=scored,
        skipped=skipped,
        main_rate=main_rate,
        normalisation=normalisation,
        notes=[*plan.notes, f"Texts are compared {normalisation}.", *built.notes],
        settings=settings,
        vocabulary=frozenset(Lexicon.of(lm, listener.labels).words if lm else ()),  # type: ignore[arg-type]
        sparsity=sparsity,
        surfaces=surfaces,
        tainted=tainted,
        is_quick_trial=bool(adaptation and "wav2vec2-base" in adaptation.base_model),
    )
    return replace(
        found, settings=settings.model_copy(update={"recommended": advise(found).decoder})
    )


def _score(lineup: Lineup, normalize: Callable[[str], str], heard: Heard) -> Utterance:
    reference = normalize(heard.clip.sentence)
    texts = {name: normalize(text) for name, text in lineup.texts(heard.log_probs()).items()}
    errors = {text: count_errors(reference, text) for text in set(texts.values())}
    by_decoder = {name: errors[text] for name, text in texts.items()}
    return Utterance(heard.clip, heard.sound, reference, texts, by_decoder)


def _tune(
    lineup: Lineup,
    heard: list[Heard],
    normalize: Callable[[str], str],
    rate: Rate,
    progress: Progress,
) -> list[Surface]:
    references = [normalize(each.clip.sentence) for each in heard]
    clips = [each.log_probs() for each in heard]

    def error_of(texts: list[str]) -> float:
        # Letters steady the estimate when words are few.
        wer, cer = error_rates(references, [*map(normalize, texts)])
        return cer if rate == "cer" else (wer + cer) / 2

    words = [name for name in ("custom", "5-gram") if name in lineup.models][:1]
    names = words + [OPEN_VOCAB] * (OPEN_VOCAB in lineup.models)
    return [
        search_weights(name, lineup.decoders[name], clips, error_of, progress) for name in names
    ]


def _tuned(weights: Weights, surfaces: list[Surface]) -> Weights:
    for surface in surfaces:
        alpha, beta = surface.best
        if surface.decoder == OPEN_VOCAB:
            weights = replace(weights, open_alpha=alpha, open_beta=beta)
        else:
            weights = replace(weights, alpha=alpha, beta=beta)
    return weights
