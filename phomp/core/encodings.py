"""From a file's bytes to its text."""

import gzip
import io
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import chardet
import regex

from phomp.core.errors import PhompError
from phomp.core.paths import StrPath, existing_file

_Guesses = list[chardet.DetectionDict]

GZIP_SIGNATURE = b"\x1f\x8b"
_START_BYTES = 200_000
_WESTERN = "Windows-1252"
# What Windows and macOS save; given rarer code pages too, the detector misreads short text.
_ERAS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
_RARE = ("mac-cyrillic", "mac-greek", "mac-iceland", "mac-latin2", "mac-turkish")
# Shares of the confidence in the best guess.
_AS_LIKELY, _RULED_OUT = 0.9, 0.05
# What the accents of a Mac or DOS file turn into.
_GARBLED = regex.compile(r"\p{Ll}(?:[^\P{Lu}A-Z]|[‚ƒ†‡ˆ‰‹])")


class SizeLimit:
    """In megabytes, once unpacked. A shared server lowers them for its whole process."""

    text = 500
    ngram_model = 2000


def read_text(path: StrPath, code_page: str | None = None, limit_mb: int | None = None) -> str:
    """A text file, gzipped or not, with Unix line ends. Unicode outranks `code_page`."""
    file = Path(path)
    data, encoding, guesses = _loaded(file, limit_mb or SizeLimit.text)
    try:
        return _unix(data.decode(encoding or code_page or _code_page(data, guesses, file.name)))
    except UnicodeError as error:
        raise _not_text(file) from error


def read_start(file: Path) -> str:
    """Enough of a file to tell its kind, whatever its faults; nothing if it is not text."""
    with suppress(OSError), file.open("rb") as stream:
        if encoding := _guesses(data := stream.read(_START_BYTES))[0]["encoding"]:
            return _unix(data.decode(encoding, "replace"))
    return ""


def shared_code_page(files: Iterable[Path]) -> str | None:
    """One guess for all the files that are not Unicode, as a sentence alone tells too little."""
    names, lines = [], list[bytes]()
    for file in files:
        with suppress(PhompError):  # reported when the file is read
            data, encoding, _ = _loaded(file, SizeLimit.text)
            if not encoding:
                names.append(file.name)
                lines += [line.strip() for line in data.splitlines() if not line.isascii()]
    if not names:
        return None
    others = f" (like {len(names) - 1:,} more of these files)" if names[1:] else ""
    data = b"\n".join(lines)
    return _code_page(data, _guesses(data), names[0] + others)


def _loaded(path: Path, limit_mb: int) -> tuple[bytes, str | None, _Guesses]:
    """A file's bytes, their encoding where that is no guess, and the guesses."""
    file = existing_file(path, limit_mb)
    try:
        data = file.read_bytes()
        if data.startswith(GZIP_SIGNATURE):
            data = gzip.open(io.BytesIO(data)).read(limit_mb * 10**6 + 1)  # noqa: SIM115
    except (OSError, EOFError, zlib.error) as error:
        raise PhompError(f"Cannot read {file.name}: {error}.") from error
    if len(data) > limit_mb * 10**6:
        raise PhompError(f"{file.name} unpacks to more than {limit_mb} MB. Use a part of it.")
    guesses = _guesses(data)
    if not (encoding := guesses[0]["encoding"]):
        raise _not_text(file)
    if data.isascii() or encoding.lower().startswith("utf"):
        return data, encoding, guesses
    _refuse_damaged_utf8(data, file.name)
    return data, None, guesses


def _guesses(data: bytes) -> _Guesses:
    return chardet.detect_all(
        data,
        ignore_threshold=True,
        encoding_era=_ERAS,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        exclude_encodings=_RARE,
    )


def _code_page(data: bytes, detected: _Guesses, name: str) -> str:
    """chardet knows few languages, and takes Windows-1252 in the others for any code page."""
    guesses = [(guess["encoding"] or _WESTERN, guess["confidence"]) for guess in detected]
    best, most = guesses[0]
    western = data.decode(_WESTERN, "replace")
    for encoding, confidence in guesses:
        if confidence > _RULED_OUT * most and data.decode(encoding, "replace") == western:
            if confidence >= _AS_LIKELY * most:
                return _unless_garbled(data, _WESTERN, name)
            if most < chardet.MINIMUM_THRESHOLD:
                raise PhompError(
                    f"{name} is not in Unicode, and its letters could be {_WESTERN} or {best}. "
                    "Save it as UTF-8 (in Excel: CSV UTF-8)."
                )
    return _unless_garbled(data, best, name)


def _unless_garbled(data: bytes, encoding: str, name: str) -> str:
    text = data[:_START_BYTES].decode(encoding, "replace")
    if 4 * len(found := _GARBLED.findall(text)) > _beyond_ascii(text):
        raise PhompError(
            f"{name} is not in Unicode, and the likeliest reading, {encoding}, has words with "
            f"“{found[0]}”. Save it as UTF-8 (in Excel: CSV UTF-8)."
        )
    return encoding


def _beyond_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _refuse_damaged_utf8(data: bytes, name: str) -> None:
    """One stray byte makes a UTF-8 file pass for a code page, which would garble all of it."""
    text = data.decode(errors="replace")
    if 0 < 2 * text.count("\ufffd") < _beyond_ascii(text):
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise PhompError(f"{name} is UTF-8, but its line {line} is not. Retype that line.")


def _not_text(file: Path) -> PhompError:
    return PhompError(f"{file.name} is not plain text. Save it as text in UTF-8.")


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
