"""One visitor's corpus, adapted models and evaluation."""

import re
from dataclasses import replace
from functools import cached_property
from itertools import count
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from phomp.core.errors import PhompError
from phomp.core.paths import data_folder
from phomp.core.progress import Progress
from phomp.core.tables import read_sentences
from phomp.ui import limits, uploads
from phomp.ui.common import LAB, check_offered, import_libraries, problem, render, scratch_folder
from phomp.ui.offered import speech_models

if TYPE_CHECKING:
    from phomp.speech.corpus import Corpus
    from phomp.speech.evaluation.result import Evaluation

CLIPS_A_PAGE = 10
_CORPUS = ("speech.corpus",)


class Bench:
    def __init__(self) -> None:
        self.found: Evaluation | None = None
        self._adapted: set[str] = set()
        self._unpacked: dict[str, Path] = {}

    @cached_property
    def folder(self) -> Path:
        """For unpacked recordings, emissions and the report. It goes with the visitor."""
        return scratch_folder(self)

    def _source(
        self, upload: str | None, typed: str | None, progress: Progress, *, local: bool
    ) -> tuple[Path, bool]:
        """Where the corpus is, and whether its links must stay inside it."""
        import_libraries(_CORPUS, progress)
        from phomp.speech.corpus import unpack

        if upload:
            uploads.check_present(upload)
            if not (upload in self._unpacked and self._unpacked[upload].exists()):
                apart = self.folder / uuid4().hex  # two zips may have one name
                self._unpacked[upload] = unpack(upload, apart, limits.UNPACKED_GB[local], progress)
            return self._unpacked[upload], True
        if local and (path := (typed or "").strip().strip('"')):  # Windows copies a path quoted
            return Path(path), False
        raise PhompError(
            "Upload a zip of recordings and transcripts" + ", or type a path" * local + "."
        )

    def tiers(
        self, upload: str | None, typed: str | None, progress: Progress, *, local: bool
    ) -> list[str]:
        path, confined = self._source(upload, typed, progress, local=local)
        from phomp.speech.corpus import list_tiers

        return list_tiers(path, confined=confined, progress=progress)

    def corpus(
        self,
        upload: str | None,
        typed: str | None,
        tiers: list[str],
        paper_cleanup: bool,
        progress: Progress,
        *,
        local: bool,
    ) -> "Corpus":
        path, confined = self._source(upload, typed, progress, local=local)
        from phomp.speech.corpus import load_corpus

        corpus = load_corpus(
            path,
            tier=tiers or None,
            paper_cleanup=paper_cleanup,
            confined=confined,
            progress=progress,
        )
        return replace(corpus, name=Path(upload).stem) if upload else corpus

    def adapt(
        self,
        corpus: "Corpus",
        model: str,
        language: str | None,
        preset: Any,
        paper_cleanup: bool,
        progress: Progress,
        *,
        local: bool,
    ) -> tuple[str, str]:
        """The new model's folder, and a word on it. On one's own computer it is kept."""
        if model in self._adapted:
            raise PhompError("That model is adapted already. Choose the one to start from.")
        check_offered(model, speech_models(), local=local)
        import_libraries(LAB, progress)
        from phomp.speech.adapt.run import adapt

        stem = re.sub(r"[^\w-]+", "-", corpus.name)[:40]
        home = data_folder() / "models" if local else self.folder
        out = next(path for n in count(1) if not (path := home / f"{stem}-{n}").exists())
        made = adapt(
            corpus,
            out,
            model=model,
            language=language,
            preset=preset,
            paper_cleanup=paper_cleanup,
            progress=progress,
        )
        self._adapted.add(str(out))
        return str(out), render("lab_adapted.html", made=made, folder=out if local else None)

    def evaluate(
        self, corpus: "Corpus", progress: Progress, *, local: bool, **setup: Any
    ) -> list[str]:
        """Gives the files to download."""
        check_offered(setup["model"], {*speech_models(), *self._adapted}, local=local)
        import_libraries(LAB, progress)
        from phomp.charts.evaluation import save_report
        from phomp.speech.evaluation.run import Setup, evaluate

        uploads.check_present(setup["text"], setup["lm"])
        limits.check_ngram_file(setup["lm"], local=local)
        if setup["text"]:
            setup["text"] = limits.checked_text(read_sentences(setup["text"]), local=local)
        found = evaluate(corpus, Setup(**setup, store=local), self.folder, progress)
        if not local:  # the server's folders mean nothing on the visitor's computer
            used = found.settings
            names = {"lm": used.lm and Path(used.lm).name}
            names["model"] = (
                Path(used.model).name if setup["model"] in self._adapted else setup["model"]
            )
            found = replace(found, settings=used.model_copy(update=names))
        progress("Writing the report", None)
        files = save_report([found], self.folder)
        self.found = found
        return list(map(str, files))

    def view(self) -> tuple[str, list[Any], str, int]:
        """The verdict, the figures, the tables, and the number of pages of clips."""
        from phomp.charts.evaluation import figures
        from phomp.speech.evaluation.advice import advise

        found = self.found
        assert found
        verdict = render("lab_results.html", part="verdict", found=found, advice=advise(found))
        tables = render("lab_results.html", part="breakdown", found=found)
        return verdict, figures(found), tables, ceil(len(found.scored) / CLIPS_A_PAGE)

    def clips(self, page: int | None, order: str) -> str:
        if not (found := self.found) or not self.folder.exists():
            return problem(PhompError("The server no longer has these clips. Evaluate again."))
        from phomp.charts.evaluation import embedded

        best, rate, clips = found.settings.recommended, found.main_rate, found.scored
        if order != "listed":
            clips = sorted(
                clips, key=lambda c: getattr(c.errors[best], rate), reverse=order == "worst"
            )
        shown = clips[(int(page or 1) - 1) * CLIPS_A_PAGE :][:CLIPS_A_PAGE]
        return render("lab_results.html", part="clips", clips=shown, rate=rate, source_of=embedded)
