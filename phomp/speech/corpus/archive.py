"""Unpack a user's zip."""

import shutil
import zipfile
import zlib
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from phomp.core.encodings import GZIP_SIGNATURE, SizeLimit
from phomp.core.errors import PhompError, excerpt
from phomp.core.paths import StrPath, data_folder, existing_file
from phomp.core.progress import Progress, silent
from phomp.core.tables import TABLE_SUFFIXES
from phomp.speech.corpus.files import MAX_DEPTH, is_litter
from phomp.speech.corpus.samples import file_digest
from phomp.speech.corpus.tiers import TIER_SUFFIXES
from phomp.speech.corpus.transcripts import TEXT_SUFFIXES

MAX_ZIP_FILES = 200_000
MAX_UNPACKED_GB = 20
_TEXT_SUFFIXES = (*TABLE_SUFFIXES, *TEXT_SUFFIXES, *TIER_SUFFIXES)
_BYTES_AT_ONCE = 2**22
_ENCRYPTED, _NAMES_IN_UTF8 = 0x1, 0x800
# Python unpacks the other methods without a bound on memory.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def unpack(
    archive: StrPath, folder: StrPath, max_gb: float | None = None, progress: Progress = silent
) -> Path:
    """Unpack into a new folder inside `folder`, and give the one that holds the contents.

    Only plain files are written, never links. A failure leaves nothing behind. With a
    `max_gb`, the texts inside have a limit too, which holds for all of them together.
    """
    file = existing_file(archive)
    target = Path(folder).expanduser() / file.stem
    if target.exists():
        raise PhompError(f"{target} exists already. Unpack {file.name} into another folder.")
    try:
        with zipfile.ZipFile(file) as opened:
            members = _checked_members(opened, file.name, max_gb or MAX_UNPACKED_GB)
            if max_gb:
                _check_texts(opened, members, file.name)
            target.mkdir(parents=True)
            try:
                _write(opened, members, target, progress)
            except BaseException:
                shutil.rmtree(target)
                raise
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeError, NotImplementedError) as error:
        raise PhompError(f"{file.name} is damaged or is not a zip. Zip it again.") from error
    except OSError as error:
        raise PhompError(f"Cannot unpack {file.name}: {error.strerror}.") from error
    return _innermost(target)


def unpacked_once(file: Path, progress: Progress) -> Path:
    """A zip's contents in the data folder, where later runs find them again."""
    progress(f"Reading {file.name}", None)
    kept = data_folder() / "unpacked" / file_digest(file)[:32]
    try:
        if not kept.is_dir():
            kept.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=kept.parent) as draft:
                unpack(file, draft, progress=progress).rename(kept)
    except OSError as error:
        if not kept.is_dir():  # or else another process was quicker
            raise PhompError(f"Cannot write {kept}: {error.strerror}. Set PHOMP_DATA.") from error
    return kept


def _checked_members(
    opened: zipfile.ZipFile, name: str, max_gb: float
) -> dict[Path, zipfile.ZipInfo]:
    entries = opened.infolist()
    # No entry can unpack to more than the size that it declares.
    size_gb = sum(entry.file_size for entry in entries) / 10**9
    if len(entries) > MAX_ZIP_FILES or size_gb > max_gb:
        raise PhompError(
            f"{name} is past the limit of {MAX_ZIP_FILES:,} files or {max_gb} GB. "
            "Unpack it yourself and give the folder."
        )
    members = {}
    for entry in entries:
        spelled = _name(entry)
        path = PureWindowsPath(spelled)  # which knows both kinds of slash, and drives
        if ".." in path.parts or any(PureWindowsPath(part).anchor for part in path.parts):
            raise PhompError(f"{name} has {excerpt(spelled)} outside its folder. Zip it again.")
        if spelled.endswith(("/", "\\")) or not path.parts or any(map(is_litter, path.parts)):
            continue
        if len(path.parts) > MAX_DEPTH:
            raise PhompError(f"{name} has folders more than {MAX_DEPTH} deep. Flatten them.")
        if entry.flag_bits & _ENCRYPTED or entry.compress_type not in _METHODS:
            raise PhompError(f"{name} has a password or a rare compression. Zip it again without.")
        members[Path(*path.parts)] = entry
    return members


def _check_texts(opened: zipfile.ZipFile, members: dict[Path, zipfile.ZipInfo], name: str) -> None:
    texts = [entry for path, entry in members.items() if path.suffix.lower() in _TEXT_SUFFIXES]
    if sum(entry.file_size for entry in texts) > SizeLimit.text * 10**6:
        raise PhompError(f"{name} holds more than {SizeLimit.text} MB of text. Zip a part of it.")
    for entry in texts:
        with opened.open(entry) as member:
            if member.read(len(GZIP_SIGNATURE)) == GZIP_SIGNATURE:  # its size is not declared
                raise PhompError(f"{excerpt(_name(entry))} is gzipped. Unpack it, and zip again.")


def _name(entry: zipfile.ZipInfo) -> str:
    """macOS and Linux write names in UTF-8 without saying so."""
    if entry.flag_bits & _NAMES_IN_UTF8:
        return entry.filename
    try:
        return entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


def _write(
    opened: zipfile.ZipFile, members: dict[Path, zipfile.ZipInfo], target: Path, progress: Progress
) -> None:
    written, size = 0, sum(entry.file_size for entry in members.values())
    if size > shutil.disk_usage(target).free:
        raise PhompError("The disk has no room for the zip's contents. Free some space.")
    for relative, entry in members.items():
        (target / relative).parent.mkdir(parents=True, exist_ok=True)
        with opened.open(entry) as source, (target / relative).open("xb") as copy:
            while piece := source.read(_BYTES_AT_ONCE):  # one recording may be most of the zip
                progress("Unpacking", written / size)
                written += copy.write(piece)


def _innermost(folder: Path) -> Path:
    contents = list(folder.iterdir())
    return _innermost(contents[0]) if len(contents) == 1 and contents[0].is_dir() else folder
