"""Which clips are scored, which tune the weights, and which text the n-grams learn from."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from phomp.core.errors import PhompError
from phomp.core.progress import Progress, reported, silent
from phomp.speech.adaptation_record import Adaptation
from phomp.speech.corpus import Clip, Corpus, fingerprint, split_clips

Part = Literal["train", "dev", "test", "all"]

FEWEST_TO_TUNE = 8
_MOST_TO_TUNE = 300
_TUNING_SHARE = 1 / 3
_SPEAKERS_NAMED = 10
_SEEN_SHARE = 0.2  # neighbours, and people who talk at once, overlap a little


@dataclass
class Plan:
    scored: list[Clip]
    training: list[Clip]
    """The clips whose transcripts make the n-grams, unless the user gives text."""
    tuning: list[Clip] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def make_plan(
    corpus: Corpus,
    adaptation: Adaptation | None,
    *,
    part: Part | None,
    has_text: bool,
    tune: bool,
    seed: int,
    progress: Progress = silent,
) -> Plan:
    """The test split, or else dev; all clips where none are needed for anything else."""
    held_out = [name for name in ("test", "dev") if corpus.split(name)]
    needs_split = corpus.has_own_split or tune or not has_text
    chosen = part or (held_out[0] if held_out and needs_split else "all")
    scored = list(corpus.clips) if chosen == "all" else corpus.split(chosen)
    if not scored:
        raise PhompError(f"{corpus.name} has no {chosen} split. Leave out --split.")
    plan = Plan(scored, [] if chosen in ("all", "train") else corpus.split("train"))
    plan.notes += (
        ["All clips are scored."]
        if chosen == "all"
        else [corpus.note, f"The {chosen} split is scored."]
    )

    unseen = partial(_unseen, adaptation, progress)
    plan.scored = unseen(scored)
    if not plan.scored:
        raise PhompError(
            f"The model was adapted on every clip to be scored in {corpus.name}. "
            "Give clips that it has not heard."
        )
    if left_out := len(scored) - len(plan.scored):
        plan.notes.append(f"Clips left out because the model was adapted on them: {left_out:,}.")
    if tune:
        spare = corpus.split("dev") if chosen == "test" else []
        _choose_tuning(plan, unseen(spare), unseen(plan.training), seed)
    if adaptation:
        plan.notes += _shared_speakers(plan.scored, adaptation)
    return plan


def _unseen(adaptation: Adaptation | None, progress: Progress, clips: Sequence[Clip]) -> list[Clip]:
    """By the sound, so that a clip is still known after its bounds were corrected."""
    if not adaptation:
        return list(clips)
    stretches = defaultdict(list)
    for recording, start_s, end_s in adaptation.fingerprints:
        stretches[recording].append((start_s, end_s or math.inf))

    def is_seen(clip: Clip) -> bool:
        try:
            recording, start_s, end_s = fingerprint(clip)
        except PhompError:  # named later, with the other clips that cannot be read
            return False
        shared_s = sum(
            max(0, min(end, end_s or math.inf) - max(start, start_s))
            for start, end in stretches[recording]
        )
        return shared_s > (_SEEN_SHARE * (end_s - start_s) if end_s else 0)

    checked = reported(clips, progress, "Looking for clips that the model has heard")
    return [clip for clip in checked if not is_seen(clip)]


def _choose_tuning(plan: Plan, dev: list[Clip], train: list[Clip], seed: int) -> None:
    """A model is too sure of the clips that it was adapted on for those to tune anything."""
    if len(dev) >= FEWEST_TO_TUNE:
        plan.tuning, source = _drawn(dev, 1, seed)[1], "of the dev split"
    elif len(train) * _TUNING_SHARE >= FEWEST_TO_TUNE:
        plan.tuning, source = _drawn(train, _TUNING_SHARE, seed)[1], "of the train split"
    elif len(plan.scored) >= 2 * FEWEST_TO_TUNE:
        share = max(_TUNING_SHARE, FEWEST_TO_TUNE / len(plan.scored))
        plan.scored, plan.tuning = _drawn(plan.scored, share, seed)
        source = "set aside from those"
    else:
        raise PhompError(
            f"Tuning needs {2 * FEWEST_TO_TUNE} clips that the model has not heard, and has "
            f"{len(plan.scored)}. Add clips, or do without tuning."
        )
    plan.notes.append(
        f"The weights are tuned on {len(plan.tuning):,} clips {source}, which are not scored."
    )


def _drawn(clips: list[Clip], share: float, seed: int) -> tuple[list[Clip], list[Clip]]:
    share = min(share, _MOST_TO_TUNE / len(clips))
    return ([], clips) if share == 1 else split_clips(clips, share, seed)


def _shared_speakers(scored: list[Clip], adaptation: Adaptation) -> list[str]:
    speakers = {clip.speaker for clip in scored} - {""}
    if not speakers or not adaptation.speakers:
        return ["Speakers are not named, so the model may have been adapted on these voices."]
    if not (shared := sorted(speakers & set(adaptation.speakers))):
        return ["The model was adapted on none of these speakers."]
    names = ", ".join(name[:12] for name in shared[:_SPEAKERS_NAMED])
    return [
        f"Shared speakers: the model was adapted on {len(shared):,} of these {len(speakers):,} "
        f"({names}{', …' * (len(shared) > _SPEAKERS_NAMED)}). Expect more errors on new voices."
    ]
