"""An n-gram model: train it, score with it, save it and load it."""

import gzip
import mmap
import tempfile
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from phomp.core.encodings import SizeLimit, read_text
from phomp.core.errors import PhompError, needing_paper_engine
from phomp.core.ngram.arpa import format_arpa, parse_arpa
from phomp.core.ngram.kneser_ney import estimate
from phomp.core.ngram.levels import END, MARKERS, MAX_ORDER, START, UNKNOWN, Level, Unit, split
from phomp.core.paths import StrPath, existing_file, replacing

_BINARY_SIGNATURE = b"mmap lm "


class NgramModel:
    """A back-off model over words or characters.

    >>> lm = NgramModel.train(["the cat sat", "the dog sat"], order=2)
    >>> lm.score("the cat sat") > lm.score("sat the cat")
    True
    """

    def __init__(self, tokens: list[str], levels: list[Level], unit: Unit = "word") -> None:
        self.tokens, self.levels, self.unit = tokens, levels, unit
        self.order = len(levels)

    @staticmethod
    def train(
        lines: Iterable[str],
        order: int = 5,
        unit: Unit = "word",
        *,
        frequencies: Mapping[str, float] | None = None,
    ) -> "NgramModel":
        """Estimate a model from sentences, used as given; blank ones are skipped.

        Unigrams interpolate with a uniform distribution, or with `frequencies` where given.
        """
        if not isinstance(order, int | np.integer) or not 1 <= order <= MAX_ORDER:
            raise PhompError(f"The order is a whole number from 1 to {MAX_ORDER}, not {order}.")
        if unit not in ("word", "char"):
            raise PhompError(f"The unit is word or char, not {unit}.")
        ids: defaultdict[str, int] = defaultdict(lambda: len(ids))
        ids.update({marker: index for index, marker in enumerate(MARKERS)})
        stream = array("q")
        for line in lines.splitlines() if isinstance(lines, str) else lines:
            if sentence := split(line, unit):
                stream.extend([START, *map(ids.__getitem__, sentence), END])
        if not stream:
            raise PhompError("The text has no words. Give at least one sentence.")

        frequencies = frequencies or {}
        listed = [ids[token] for token in frequencies]
        base = np.full(len(ids), min(frequencies.values(), default=1.0))
        base[listed] = list(frequencies.values())
        base[START] = 0
        return NgramModel(list(ids), estimate(np.asarray(stream), order, base / base.sum()), unit)

    @staticmethod
    def load(path: StrPath) -> "NgramModel":
        """Read an ARPA file, gzipped or not, or a KenLM binary."""
        file = existing_file(path)
        if is_kenlm_binary(file):
            return KenlmBinary(file)
        return NgramModel(*parse_arpa(read_text(file, limit_mb=SizeLimit.ngram_model), file.name))

    def save(self, path: StrPath) -> None:
        """Write an ARPA file; a name ending in .gz is gzipped."""
        opener: Any = gzip.open if str(path).lower().endswith(".gz") else open
        with replacing(path) as draft, opener(draft, "wt", encoding="utf-8", newline="\n") as file:
            file.writelines(format_arpa(self.tokens, self.levels, self.unit))

    def score(self, sentence: str) -> float:
        """log10 P(sentence), between its start and end markers, as kenlm gives it."""
        return sum(log10_prob for log10_prob, _ in self.matches(sentence))

    def matches(self, sentence: str) -> list[tuple[float, int]]:
        """For each token and the end: its log10 probability, and the length of its n-gram."""
        ids = [self.ids.get(token, UNKNOWN) for token in split(sentence, self.unit)]
        rows = tokens = np.array([START, *ids, END])
        log10_probs, lengths = self.levels[0].log10_probs[tokens].astype(float), np.ones_like(rows)
        for length, (below, level) in enumerate(pairwise(self.levels), 2):
            contexts = np.r_[-1, rows[:-1]]
            rows = level.find(contexts * len(self.tokens) + tokens)
            log10_probs[contexts >= 0] += below.log10_backoffs[contexts[contexts >= 0]]
            log10_probs[rows >= 0], lengths[rows >= 0] = level.log10_probs[rows[rows >= 0]], length
        return list(zip(log10_probs[1:].tolist(), lengths[1:].tolist(), strict=True))

    def unigram_log10_prob(self, word: str) -> float:
        return float(self.levels[0].log10_probs[self.ids.get(word, UNKNOWN)])

    @cached_property
    def ids(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.tokens)}

    @cached_property
    def kenlm(self) -> Any:
        """The same model in KenLM, which reads only files."""
        # KenLM refuses order 1, but takes an empty order 2.
        nothing = [Level(np.empty(0, int), np.empty(0), np.empty(0))] * (self.order == 1)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "model.arpa"
            NgramModel(self.tokens, self.levels + nothing).save(file)
            return _open_in_kenlm(file, f"this {self.order}-gram model")


class KenlmBinary(NgramModel):
    """A model that only KenLM can read: it has words and scores, but no `levels`."""

    def __init__(self, file: Path) -> None:
        self.kenlm = _open_in_kenlm(file, file.name)
        super().__init__(_words_of_binary(file), [])
        self.order = self.kenlm.order

    def save(self, path: StrPath) -> None:
        raise PhompError("A KenLM binary cannot be turned back into an ARPA file. Copy it instead.")

    def matches(self, sentence: str) -> list[tuple[float, int]]:
        return [each[:2] for each in self.kenlm.full_scores(" ".join(split(sentence, "word")))]

    def unigram_log10_prob(self, word: str) -> float:
        return self.kenlm.score(word, bos=False, eos=False)


def is_kenlm_binary(path: StrPath) -> bool:
    with existing_file(path).open("rb") as stream:
        return stream.read(len(_BINARY_SIGNATURE)) == _BINARY_SIGNATURE


def _open_in_kenlm(file: Path, name: str) -> Any:
    with needing_paper_engine(f"KenLM, which reads {name},"):
        import kenlm

    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    try:
        return kenlm.Model(str(file), config)
    except (OSError, UnicodeError) as error:
        if "order" in str(error):
            raise PhompError(f"KenLM cannot read {name}: its order is too high.") from error
        raise PhompError(f"KenLM cannot read {name}: it is damaged. Build it again.") from error


def _words_of_binary(file: Path) -> list[str]:
    """The word list, which KenLM's module does not offer. It ends the file, after <unk>."""
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = data.rfind(b"<unk>\0")
        if start < 0:
            raise PhompError(f"{file.name} has no word list. Build it again without -v.")
        words = data[start:-1].decode(errors="replace").split("\0")
    return [*MARKERS, *(word for word in words if word not in MARKERS)]
