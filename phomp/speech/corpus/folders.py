"""What a corpus's folders say of a recording: its split and its speaker."""

from os.path import commonprefix
from pathlib import Path, PurePosixPath

from phomp.speech.corpus.files import MEDIA_FOLDERS, MEDIA_SUFFIXES, CorpusFiles
from phomp.speech.corpus.splits import named_split

_ALSO_PEOPLE = ("Val", "Dev")


class Folders:
    def __init__(self, files: CorpusFiles) -> None:
        self._files = files
        one_of_each = {file.parent: file for file in files.with_suffix(*MEDIA_SUFFIXES)}.values()
        names = {name for file in one_of_each for name in self._above(file)}
        self._has_train = "train" in map(named_split, names)
        self._shared = len(commonprefix([self._own(file) for file in one_of_each]))

    def split(self, file: Path) -> str:
        """The innermost folder above a file that is named after a split."""
        return next(filter(self._is_split, reversed(self._above(file))), "")

    def speaker(self, file: Path) -> str:
        """The outermost folder that tells recordings apart: ana/day1 and ana/day2 are one voice."""
        own = self._own(file)
        return own[min(self._shared, len(own) - 1)] if own else ""

    def _above(self, file: Path) -> tuple[str, ...]:
        return PurePosixPath(self._files.name(file)).parent.parts

    def _own(self, file: Path) -> list[str]:
        names = (name for name in self._above(file) if name.lower() not in MEDIA_FOLDERS)
        return [name for name in names if not self._is_split(name)]

    def _is_split(self, name: str) -> bool:
        return bool(named_split(name)) and (self._has_train or name not in _ALSO_PEOPLE)
