"""Which clips train, and which are held out."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from phomp.core.errors import counted, excerpt
from phomp.speech.corpus.records import Clip, Corpus, Listed, Skipped, Split

DEV_SHARE = 0.3  # as in the paper's corpora
_SPELLINGS: dict[Split, tuple[str, ...]] = {
    "train": ("train", "training", "trn"),
    "dev": ("dev", "devel", "development", "val", "valid", "validation"),
    "test": ("test", "testing", "tst", "eval", "evaluation"),
}
_SPLITS = {spelling: split for split, spellings in _SPELLINGS.items() for spelling in spellings}


def named_split(label: str) -> Split | None:
    """The split that a cell, a file or a folder is named after.

    >>> [named_split(name) for name in ("Validation", "dev-clean", "test_manifest", "validated")]
    ['dev', 'dev', 'test', None]
    """
    word = re.sub(r"manifest|metadata|data|set|split|clean|other|[\W\d_]", "", label.casefold())
    return _SPLITS.get(word)


def split_clips(clips: Sequence[Clip], share: float, seed: int) -> tuple[list[Clip], list[Clip]]:
    """The rest, and about `share` held out: whole speakers, where those come near that share.

    Of two clips or more, neither side is empty. The order of the clips does not matter.
    """
    wanted = min(max(1, round(share * len(clips))), len(clips) - 1)
    ordered = sorted(clips, key=lambda clip: (clip.path.name, clip.start_s or 0, clip.id))
    by_speaker = defaultdict(list)
    for index, clip in enumerate(ordered):
        by_speaker[clip.speaker or index].append(clip)
    held_out = _drawn(list(by_speaker.values()), wanted, seed)
    if abs(len(held_out) - wanted) > wanted / 2 or len(held_out) == len(clips):
        held_out = _drawn([[clip] for clip in ordered], wanted, seed)
    return [c for c in clips if c not in held_out], [c for c in clips if c in held_out]


def with_splits(name: str, listed: Sequence[Listed], seed: int) -> Corpus:
    """A corpus in the splits that its source names, or else in seeded ones."""
    splits = {label: named_split(label) for label in {each.split_label for each in listed}}
    if not any(splits.values()):
        return _seeded(name, [each.clip for each in listed], seed)
    note = "The corpus's own split is used."
    if "" in splits and "train" not in splits.values():
        splits[""] = "train"
        held_out = ", ".join(map(excerpt, sorted(splits.keys() - {""})))
        note += f" Clips outside {held_out} are for training."
    clips, skipped = [], []
    for clip, label in listed:
        if split := splits[label]:
            clips.append(replace(clip, split=split))
        else:
            fault = f"Its split is {excerpt(label)}" if label else "It is in no split"
            skipped.append(Skipped(clip.id, f"{fault}. Write train, dev or test."))
    return Corpus(name, tuple(clips), tuple(skipped), True, note)


def _seeded(name: str, clips: list[Clip], seed: int) -> Corpus:
    train, dev = split_clips(clips, DEV_SHARE, seed)
    held_out = set(dev)
    if not all(clip.speaker for clip in clips):
        how = "Not all speakers are known, so a voice may be on both sides."
    elif {clip.speaker for clip in train} & {clip.speaker for clip in dev}:
        how = "Its speakers are too few or too uneven to hold out whole ones, so some are shared."
    else:
        how = "No speaker is on both sides."
    note = (
        f"The corpus names no split, so dev is {len(dev):,} of its {counted(len(clips), 'clip')}, "
        f"drawn with seed {seed}. {how}"
    )
    split = (replace(clip, split="dev") if clip in held_out else clip for clip in clips)
    return Corpus(name, tuple(split), (), False, note)


def _drawn(groups: list[list[Clip]], wanted: int, seed: int) -> set[Clip]:
    random.Random(seed).shuffle(groups)
    drawn: set[Clip] = set()
    for group in groups:
        if abs(len(drawn) + len(group) - wanted) < abs(len(drawn) - wanted):
            drawn.update(group)
    return drawn
