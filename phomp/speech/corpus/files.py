"""Find a corpus's files, under the names that another computer gave them."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path, PurePath, PureWindowsPath

from phomp.core.errors import PhompError
from phomp.core.progress import Progress, reported
from phomp.speech.audio import stated_duration_s

# Best first, for a recording that is there in several forms.
MEDIA_SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif", ".sph", ".mp3", ".m4a", ".ogg", ".oga", ".opus", ".aac"),
    *(".wma", ".amr", ".webm", ".mp4", ".mov", ".mkv", ".mpg", ".mpeg", ".avi", ".3gp"),
)
MEDIA_FOLDERS = ("clips", "audios", "audio", "wavs", "wav", "media", "recordings")
MAX_FOLDER_FILES = 3_000_000
MAX_DEPTH = 30
_REPORTS_A_STEP = 200
_SAME_LENGTH_S = 0.2  # encoders pad a little
_NAME_ENDING = re.compile(r"[ _.-][^\W\d_]{2,}$")


def is_litter(name: str) -> bool:
    """Hidden files, and what macOS and Office leave behind."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def name_key(name: str) -> str:
    """Windows ignores case in names, and macOS decomposes their accents."""
    return unicodedata.normalize("NFC", name).casefold()


class CorpusFiles:
    """The files at a corpus's path: one file, or all under a folder.

    When `confined`, nothing outside the corpus's folder is ever given.
    """

    def __init__(self, path: Path, confined: bool, progress: Progress) -> None:
        self.path = path
        self._progress = progress
        self.is_folder = path.is_dir()
        self.root = path if self.is_folder else path.parent
        self._real_root = self.root.resolve() if confined else None
        self._listing = cache(_listing)

    def going_through[T](self, items: Sequence[T], message: str) -> Iterator[T]:
        return reported(items, self._progress, message, every=len(items) // _REPORTS_A_STEP + 1)

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [file for file in self._files if file.suffix.lower() in suffixes]

    def name(self, file: Path) -> str:
        shown = file.relative_to(self.root) if file.is_relative_to(self.root) else file
        return unicodedata.normalize("NFC", os.fsencode(shown.as_posix()).decode(errors="replace"))

    def linked(self, link: str, folder: Path) -> Path | None:
        """The file that a table or an annotation file in `folder` means by a path.

        A stale path loses its leading folders until the rest is found near `folder`.
        """
        spelled = link.replace("\\", "/")
        if self._is_usable(as_written := folder / spelled):
            return (
                Path(os.path.normpath(as_written)) if ".." not in spelled else as_written.resolve()
            )
        parts = PureWindowsPath(spelled).parts[-MAX_DEPTH:]
        for start in range(len(parts)):
            *above, name = parts[start:]
            origins = dict.fromkeys([folder, self.root] if above else [folder])
            places = [place for origin in origins for place in self._places(origin, above)]
            for place in places:
                if found := self._file_in(place, name):
                    return found
            if places and above:  # its own folder lacks it: a namesake is another recording
                break
        return None

    def recording_of(self, transcript: Path, duration_s: float | None = None) -> Path | None:
        """The recording named like a transcript: beside it, or in a folder of recordings.

        Endings without digits may be dropped, so story_words.TextGrid finds story.wav: any number
        if both are equally long, and one if a length is unknown.
        """
        stem, dropped = transcript.stem, 0
        while not (found := self._named(transcript, stem)):
            stem, is_shorter = _NAME_ENDING.subn("", stem)
            if not is_shorter:
                return None
            dropped += 1
        if dropped and duration_s and (its_s := stated_duration_s(found)):
            return found if abs(its_s - duration_s) < _SAME_LENGTH_S else None
        return found if dropped <= 1 else None

    def _named(self, transcript: Path, stem: str) -> Path | None:
        near = (self._recording_in(place, stem) for place in self._places(transcript.parent, []))
        return next(filter(None, near), None) or self._only_namesake(transcript, stem)

    @cached_property
    def _files(self) -> list[Path]:
        if not self.is_folder:
            return [self.path]
        files: list[Path] = []
        for folder, folders, names in os.walk(self.root):
            self._progress("Listing the files", None)
            folders[:] = sorted(name for name in folders if not is_litter(name))
            files += (Path(folder, name) for name in sorted(names) if not is_litter(name))
            if len(files) > MAX_FOLDER_FILES:
                raise PhompError(
                    f"{self.root.name} has more than {MAX_FOLDER_FILES:,} files. Give its table."
                )
        return list(filter(self._is_usable, self.going_through(files, "Checking the files")))

    @cached_property
    def _folders_by_stem(self) -> dict[str, set[Path]]:
        folders = defaultdict(set)
        for file in self._files:
            folders[name_key(file.stem)].add(file.parent)
        return folders

    @cached_property
    def _media_folders(self) -> set[Path]:
        return {file.parent for file in self.with_suffix(*MEDIA_SUFFIXES)}

    def _only_namesake(self, transcript: Path, stem: str) -> Path | None:
        """Where transcripts are kept apart. Two speakers may each have a 001, so it is unique."""
        others = self._folders_by_stem.get(name_key(stem), set()) - {transcript.parent}
        if len(others) != 1 or transcript.parent in self._media_folders:
            return None
        return self._recording_in(others.pop(), stem)

    def _places(self, folder: Path, above: list[str]) -> Iterator[Path]:
        for base in ((), *((name,) for name in MEDIA_FOLDERS)):
            place: Path | None = folder
            for part in (*base, *above):
                place = place and self._listing(place).get(name_key(part))
            if place:
                yield place

    def _file_in(self, place: Path, name: str) -> Path | None:
        if PurePath(name).suffix.lower() not in MEDIA_SUFFIXES:
            return self._recording_in(place, name)
        listing = self._listing(place)
        found = listing.get(name) or listing.get(name_key(name))
        return found if found and self._is_usable(found) else None

    def _recording_in(self, place: Path, stem: str) -> Path | None:
        found = (self._file_in(place, stem + suffix) for suffix in MEDIA_SUFFIXES)
        return next(filter(None, found), None)

    def _is_usable(self, file: Path) -> bool:
        if not os.path.isfile(file):  # noqa: PTH113 - Path.is_file raises on an overlong name
            return False
        return self._real_root is None or file.resolve().is_relative_to(self._real_root)


def _listing(folder: Path) -> dict[str, Path]:
    """A folder's contents by their exact names and, failing that, by `name_key`."""
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        return {}
    loosely = {name_key(path.name): path for path in paths}
    return loosely | {path.name: path for path in paths} | {"..": folder.parent}
