"""A study's documents, in SQLite and, as whole closed files, in a durable folder."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection

from phomp.core.database import transaction
from phomp.core.errors import PhompError, StorageError
from phomp.core.paths import data_folder, replacing
from phomp.study.records import FORMAT, Document, Participant, StudyState

_STATE = "study"
_MIGRATIONS = [
    """
    CREATE TABLE documents (
        id TEXT PRIMARY KEY, key TEXT NOT NULL UNIQUE, slot INTEGER,
        version INTEGER NOT NULL, body TEXT NOT NULL
    );
    CREATE INDEX by_slot ON documents (slot)
    """
]


class Store:
    """A change reaches the durable folder first, so the folder is never behind the database."""

    def __init__(self, name: str, durable_folder: Path | None) -> None:
        self._path = data_folder() / "studies" / f"{name}.sqlite"
        self._durable_root = durable_folder
        self._durable = durable_folder / name if durable_folder else None
        # SQLite's own wait for a busy file sleeps in steps of up to 100 ms.
        self._lock = threading.RLock()
        if self._durable:
            self._reconcile()

    def state(self) -> StudyState:
        body = self._body(_STATE)
        return StudyState.model_validate_json(body) if body else StudyState(id=_STATE, key=_STATE)

    def find(self, key: str) -> Participant | None:
        body = self._body(key)
        return Participant.model_validate_json(body) if body else None

    def participants(self, *, previews: bool = False) -> list[Participant]:
        query = (
            "SELECT body FROM documents WHERE id != ? AND (slot IS NULL) = ? ORDER BY slot, rowid"
        )
        with self._database() as database:
            rows = database.execute(query, (_STATE, previews)).fetchall()
        return [Participant.model_validate_json(row["body"]) for row in rows]

    def slots(self) -> set[int]:
        with self._database() as database:
            return {
                row[0] for row in database.execute("SELECT slot FROM documents WHERE slot >= 0")
            }

    def save(self, document: Document) -> None:
        """Store a new document, or the next version of one."""
        document.version += 1
        body = document.model_dump_json()
        slot = getattr(document, "slot", None)
        if slot is not None or document.id == _STATE:
            self._write_durably(document.id, body)
        with self._database() as database:
            if document.version == 1:
                _put(database, body)
                return
            query = "UPDATE documents SET version = ?, body = ? WHERE id = ?"
            is_stored = database.execute(query, (document.version, body, document.id)).rowcount
        if not is_stored:  # erased meanwhile, by another process
            self.delete(document.id)

    def delete(self, document_id: str) -> None:
        with self._durable_errors():
            # The pattern also takes drafts that a crash left behind.
            for file in self._durable.glob(f"*{document_id}.json") if self._durable else ():
                file.unlink()
        with self._database() as database:
            database.execute("DELETE FROM documents WHERE id = ?", (document_id,))

    def _body(self, key: str) -> str | None:
        with self._database() as database:
            row = database.execute("SELECT body FROM documents WHERE key = ?", (key,)).fetchone()
        return row and row["body"]

    def _write_durably(self, document_id: str, body: str) -> None:
        if self._durable:
            with self._durable_errors(), replacing(self._durable / f"{document_id}.json") as draft:
                draft.write_text(body, "utf-8")

    def _reconcile(self) -> None:
        """Give the database and the folder whatever the other has that is newer."""
        assert self._durable
        with transaction(self._path, _MIGRATIONS) as database:
            query = "SELECT id, version, body FROM documents WHERE slot >= 0 OR id = ?"
            local = {row["id"]: row for row in database.execute(query, (_STATE,))}
        with self._durable_errors():
            files = {file.stem: file.read_bytes() for file in self._durable.glob("[!.]*.json")}
        versions = {name: _version_of(name, data, name in local) for name, data in files.items()}
        with self._database() as database:
            for name, version in versions.items():
                if name not in local or version > local[name]["version"]:
                    _put(database, files[name].decode())
        erased = self.state().erased
        for name in {*local, *files}.intersection(erased):
            self.delete(name)
        for name, row in local.items():
            if name not in erased and row["version"] > versions.get(name, 0):
                self._write_durably(name, row["body"])

    @contextmanager
    def _database(self) -> Iterator[Connection]:
        with self._lock:
            if self._durable and not self._path.exists():  # deleted while in use
                self._reconcile()
            with transaction(self._path, _MIGRATIONS) as database:
                yield database

    @contextmanager
    def _durable_errors(self) -> Iterator[None]:
        # Making the folder would hide that its storage is not mounted.
        if self._durable_root and not self._durable_root.is_dir():
            raise StorageError(
                f"The durable folder {self._durable_root} is not there. Make or mount it."
            )
        try:
            yield
        except (OSError, PhompError) as error:
            raise StorageError(f"Cannot use the durable folder: {error}") from error


def _put(database: Connection, body: str) -> None:
    """Of two documents with one key, the one that has come further stays."""
    database.execute(
        "INSERT INTO documents VALUES (:id, :key, :slot, :version, :body)"
        " ON CONFLICT (key) DO UPDATE SET id = :id, slot = :slot, version = :version, body = :body"
        " WHERE :version > version",
        {"slot": None, **json.loads(body), "body": body},
    )


def _version_of(name: str, data: bytes, is_replaceable: bool) -> int:
    try:
        document = Document.model_validate_json(data)
    except ValueError as error:
        if is_replaceable:
            return 0
        raise StorageError(
            f"{name}.json in the durable folder is damaged. Move it away."
        ) from error
    if document.format > FORMAT:
        raise PhompError("The durable folder was saved by a newer phomp. Upgrade to open it.")
    return document.version
