"""Where shipped files and users' data live."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from platformdirs import user_data_path

from phomp.core.errors import PhompError

StrPath = str | os.PathLike[str]

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries assets and models inside the package; a checkout keeps them beside it.
_SHIPPED = _PACKAGE if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent
ASSETS, MODELS = _SHIPPED / "assets", _SHIPPED / "models"


def data_folder() -> Path:
    """The folder for judgments: `PHOMP_DATA`, or the user's data folder."""
    return Path(os.environ.get("PHOMP_DATA") or user_data_path("phomp")).expanduser()


def score_cache() -> Path:
    """Scores under hashed keys, which spare a repeated run its work. It may be deleted."""
    return data_folder() / "score-cache.sqlite"


def existing_file(path: StrPath, limit_mb: int | None = None) -> Path:
    """Check that a user's path names a file of a size that we take."""
    file = Path(path).expanduser()
    if not os.path.isfile(file):  # noqa: PTH113 - Path.is_file raises on an overlong name
        raise PhompError(f"There is no file at {file}. Check the path.")
    if limit_mb is not None and file.stat().st_size > limit_mb * 10**6:
        raise PhompError(
            f"{file.name} is larger than the limit of {limit_mb} MB. Use a part of it."
        )
    return file


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    read = {path.expanduser().resolve() for path in inputs if path}
    for path in outputs:
        if path.expanduser().resolve() in read:
            raise PhompError(f"The output would overwrite the input {path}. Choose another --out.")


def refuse_to_replace(outputs: Iterable[Path], *, are_ours: bool) -> None:
    """A command replaces its own earlier results, and neither another's nor the user's files."""
    for path in () if are_ours else outputs:
        if path.expanduser().exists():
            raise PhompError(f"The results would replace {path}. Choose a new folder for --out.")


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` on success, so a failure spoils no file."""
    target = Path(path).expanduser().resolve()
    draft = target.parent / f".{uuid4().hex}-{target.name}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not target.is_file():
            raise PhompError(f"{path} is not a file. Give the name of a file to write.")
        try:
            yield draft
            with draft.open("ab") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise PhompError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error
