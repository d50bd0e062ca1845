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
_ERASED_VERSION = 10**9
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
        chosen = "key LIKE 'preview:%'" if previews else "slot >= 0"
        with self._database() as database:
            query = f"SELECT body FROM documents WHERE {chosen} ORDER BY slot, rowid"
            rows = database.execute(query).fetchall()
        return [Participant.model_validate_json(row["body"]) for row in rows]

    def has_unfinished(self, active_since: str) -> bool:
        query = """
            SELECT 1 FROM documents WHERE slot >= 0 AND json_extract(body, '$.finished_at') = ''
            AND coalesce(
                json_extract(body, '$.answers[#-1].answered_at'), json_extract(body, '$.started_at')
            ) > ?
        """
        with self._database() as database:
            return database.execute(query, (active_since,)).fetchone() is not None

    def slots(self) -> set[int]:
        with self._database() as database:
            return {
                row[0] for row in database.execute("SELECT slot FROM documents WHERE slot >= 0")
            }

    def save(self, document: Document) -> None:
        """Store a new document, or the next version of one."""
        document.version += 1
        body, is_durable = document.model_dump_json(), not document.key.startswith("preview:")
        if is_durable:
            self._write_durably(document.id, body)
        with self._database() as database:
            is_newest = _put(database, body)
        if is_durable and not is_newest:  # another process has erased it meanwhile
            self._reconcile()

    def erase(self, participant: Participant) -> None:
        """Leave only a blank under their id, whose version no older copy can beat."""
        ids = {participant.id}
        for file, copy in self._durable_files("*").items():
            # A failed join, a crash or a syncing tool can leave further copies.
            if participant.id in file.name or (copy and copy.key == participant.key):
                ids.add(copy.id if copy else participant.id)
                with self._durable_errors():
                    file.unlink()
        for each in ids:
            self.save(Document(id=each, key=f"erased:{each}", version=_ERASED_VERSION))

    def drop_preview(self, preview: Participant) -> None:
        with self._database() as database:
            database.execute("DELETE FROM documents WHERE id = ?", (preview.id,))

    def _body(self, key: str) -> str | None:
        with self._database() as database:
            row = database.execute("SELECT body FROM documents WHERE key = ?", (key,)).fetchone()
        return row and row["body"]

    def _write_durably(self, document_id: str, body: str) -> None:
        if self._durable:
            with self._durable_errors(), replacing(self._durable / f"{document_id}.json") as draft:
                draft.write_text(body, "utf-8")

    def _durable_files(self, pattern: str) -> dict[Path, Document | None]:
        """Each file's id, key and version; None for one that is damaged."""
        with self._durable_errors():
            files = self._durable.glob(f"{pattern}.json") if self._durable else ()
            return {file: _heading(file.read_bytes()) for file in files}

    def _reconcile(self) -> None:
        """Give the database and the folder whatever the other has that is newer."""
        self._durable_files("")  # an empty database must not be made while the folder is away
        query = "SELECT id, version, body FROM documents WHERE key NOT LIKE 'preview:%'"
        with self._lock:
            with transaction(self._path, _MIGRATIONS) as database:
                local = {row["id"]: row for row in database.execute(query)}
                files = self._durable_files("[!.]*")
                for file, copy in files.items():
                    if copy is None and file.stem not in local:
                        raise StorageError(f"{file} is damaged. Move it away.")
                    if copy and (copy.id not in local or copy.version > local[copy.id]["version"]):
                        _put(database, file.read_text("utf-8"))
            versions = {file.stem: copy.version for file, copy in files.items() if copy}
            for name, row in local.items():
                if row["version"] > versions.get(name, 0):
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


def _put(database: Connection, body: str) -> bool:
    """Of two documents with one id or key, the one that has come further stays."""
    fields = {"slot": None, **json.loads(body), "body": body}
    older = "(id = :id OR key = :key) AND version < :version"
    database.execute(f"DELETE FROM documents WHERE {older}", fields)
    query = "INSERT OR IGNORE INTO documents VALUES (:id, :key, :slot, :version, :body)"
    return database.execute(query, fields).rowcount == 1


def _heading(data: bytes) -> Document | None:
    try:
        document = Document.model_validate_json(data)
    except ValueError:
        return None
    if document.format > FORMAT:
        raise PhompError("It was saved by a newer phomp. Upgrade to open it.")
    return document
