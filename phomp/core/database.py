"""SQLite files that carry a format version and commit to disk."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from phomp.core.errors import PhompError, StorageError


@contextmanager
def transaction(path: Path, migrations: Sequence[str]) -> Iterator[sqlite3.Connection]:
    """A connection whose changes are on disk when the block ends.

    Each migration is a script that makes the next format version from the one before.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=30)) as database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA synchronous = FULL")
            database.execute("PRAGMA secure_delete = ON")  # what is erased leaves the file
            if _version(database) != len(migrations):
                _migrate(database, migrations, path)
            with database:
                yield database
    except (sqlite3.DatabaseError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise StorageError(f"Cannot use {path.name}: {reason}. Check its folder.") from error


def _version(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _migrate(database: sqlite3.Connection, migrations: Sequence[str], path: Path) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")  # another process may be here too
        version = _version(database)
        if version > len(migrations):
            raise PhompError(f"{path.name} was saved by a newer phomp. Upgrade to open it.")
        for statement in ";".join(migrations[version:]).split(";"):
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(migrations)}")
