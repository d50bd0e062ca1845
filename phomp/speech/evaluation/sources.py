"""The language models of an evaluation, kept apart from the sentences that they are tested on."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from phomp.core.errors import PhompError, excerpt
from phomp.core.ngram import NgramModel
from phomp.core.paths import StrPath
from phomp.core.progress import Progress, reported
from phomp.speech.corpus import Clip, clean_as_paper, without_noise_tags
from phomp.speech.evaluation.leakage import overlap, purge
from phomp.speech.language_models import ENGLISH_TEXT, Text, from_lines, text_lines
from phomp.speech.listener import Listener
from phomp.speech.normalize import Alphabet
from phomp.speech.search.tables import LanguageModel

_EXAMPLES_SHOWN = 3


class Built(NamedTuple):
    models: dict[str, LanguageModel]
    lines: tuple[str, ...] | None
    word_list: str | None
    notes: list[str]


class Sources:
    """Reads the user's files at once, so that a fault in them costs no acoustic pass."""

    def __init__(
        self,
        text: Text | None,
        lm: StrPath | None,
        word_list: str | None,
        store: bool,
        paper_cleanup: bool,
        progress: Progress,
    ) -> None:
        self._lines = None if text is None else text_lines(text)
        if self._lines:  # as the references are cleaned, or they would not be found in it
            clean = clean_as_paper if paper_cleanup else without_noise_tags
            self._lines = tuple(
                map(clean, reported(self._lines, progress, "Reading the text", 2000))
            )
        self.ready_made = None if lm is None else NgramModel.load(lm)
        self._word_list, self._progress = word_list, progress
        self._from_lines = partial(from_lines, store=store, progress=progress)

    def check_ready_made(self, scored: Sequence[Clip], alphabet: Alphabet, *, allow: bool) -> bool:
        """Whether it has seen the sentences, which is refused unless it is allowed."""
        if not (lm := self.ready_made):
            return False
        found = overlap(lm, [clip.sentence for clip in scored], alphabet)
        if found.is_leak and not allow:
            examples = ", ".join(excerpt(text, 80) for text in found.known[:_EXAMPLES_SHOWN])
            raise PhompError(
                "The ready-made model has seen the sentences under evaluation: "
                f"{len(found.known):,} of the {found.long:,} long ones checked are in it as "
                f"{lm.order}-grams from end to end, "
                f"such as {examples}. Its score would flatter it. Give its text instead, and they "
                "are taken out; or allow it (--allow-leak), which marks the result."
            )
        return found.is_leak

    def build(
        self,
        listener: Listener,
        training: Sequence[Clip],
        scored: Sequence[Clip],
        *,
        keep_whole: bool,
    ) -> Built:
        """From the user's text, or else the training split, or else the built-in English."""
        custom: dict[str, LanguageModel] = {"custom": self.ready_made} if self.ready_made else {}
        word_list = self._word_list
        if self._lines is not None:
            lines, source, keep_whole = self._lines, "your text", False
        elif training:
            lines, source = tuple(clip.sentence for clip in training), "the train split"
        elif listener.is_english:
            lines, source, keep_whole = text_lines(ENGLISH_TEXT), "the built-in English text", False
            word_list = word_list or "en"
        else:
            return Built(
                custom, None, None, ["With no text and no train split, no n-grams are built."]
            )

        purged = purge(lines, [clip.sentence for clip in scored], self._progress)
        if keep_whole:
            leak = f"It stays whole; evaluated sentences that it also has: {purged.sentences:,}."
        else:
            lines = purged.lines
            leak = f"Sentences under evaluation that were taken out of it: {purged.sentences:,}."
        if not lines and purged.sentences:
            return Built(
                custom, None, None, [f"No n-grams are built: nothing is left of {source}. {leak}"]
            )
        built = self._from_lines(lines, listener.labels, word_list)
        notes = [f"The n-grams are built from {source}. {leak}", built.note]
        return Built({**built.by_decoder, **custom}, lines, word_list, notes)

    def for_tuning(
        self, listener: Listener, built: Built, tuning: Sequence[Clip]
    ) -> dict[str, LanguageModel]:
        """A model that had seen the tuning sentences would earn too much weight."""
        sentences = [clip.sentence for clip in tuning]
        models: dict[str, LanguageModel] = {}
        if lines := purge(built.lines or (), sentences, self._progress).lines:
            models |= self._from_lines(lines, listener.labels, built.word_list).by_decoder
        if self.ready_made and not overlap(self.ready_made, sentences, listener.alphabet).is_leak:
            models["custom"] = self.ready_made
        if not models:
            raise PhompError(
                "There is nothing to tune: no n-gram model is free of the tuning clips' sentences. "
                "Give other text, or do without tuning."
            )
        return models
