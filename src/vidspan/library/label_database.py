"""Labels in SQLite, and their export as JSON Lines, which other commands and programs read.

An export that is not as it was last written is read in. That migrates the file of an earlier
release, and keeps what a user edits by hand.
"""

import json
import secrets
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vidspan.core.errors import VidspanError, reason, warn
from vidspan.core.files import FileState, write_durably
from vidspan.core.permissions import PRIVATE_FILE, new_file_mode
from vidspan.core.text import read_own_text
from vidspan.datasets.annotations.labels import Entry, Key, parse_entry, without_cut_off_save
from vidspan.datasets.text_files import at, json_records
from vidspan.library.user_database import UserDatabase

FORMAT_VERSION = 1
_SCHEMA = (
    "CREATE TABLE entries (key TEXT PRIMARY KEY, line TEXT, is_exported INTEGER)",
    # One row. `revision` changes with any entry; `export` is that file's state when last in step.
    "CREATE TABLE status (revision TEXT, export TEXT, is_exported INTEGER)",
    "INSERT INTO status VALUES ('', '', TRUE)",
)
_MOST_EXPORTED_AT_ONCE = 1000  # entries, which take milliseconds; more are exported after the save
_EXPORT_DELAY_SECONDS = 1.0


class LabelDatabase:
    """Keeps the entries in memory, and follows what other processes and editors do."""

    def __init__(self, export_file: Path) -> None:
        self.export_file = export_file.resolve()
        self._database = UserDatabase(Path(f"{self.export_file}.sqlite"), FORMAT_VERSION, _SCHEMA)
        self._lock = threading.RLock()
        self._entries: dict[Key, Entry] = {}
        self._revision = ""  # of the rows that `_entries` holds
        self._parsed: dict[str, Entry] = {}  # by line, so that only new lines are parsed
        self._last_read: object = None  # the `state` then
        self._timer: threading.Timer | None = None

    def state(self) -> object:
        """Something that changes whenever a label does."""
        return self._database.peek("SELECT revision FROM status"), FileState.at(self.export_file)

    @contextmanager
    def reading(self) -> Iterator[dict[Key, Entry]]:
        with self._lock:
            if (state := self.state()) != self._last_read:
                with self._transaction(is_writing=False):
                    self._last_read = state
            yield self._entries

    @contextmanager
    def editing(self) -> Iterator[tuple[dict[Key, Entry], dict[Key, Entry]]]:
        """Yields the entries, and a dict to fill with changed ones. An empty entry is a deletion.

        The changes are on disk when the block ends.
        """
        with self._transaction(is_writing=True) as db:
            changed: dict[Key, Entry] = {}
            yield self._entries, changed
            self._save(db, changed.values())
            if len(self._entries) <= _MOST_EXPORTED_AT_ONCE:
                self._export(db)
            elif self._timer is None:
                self._timer = threading.Timer(_EXPORT_DELAY_SECONDS, self.export_or_warn)
                self._timer.start()

    def export(self) -> None:
        """Writes the export, if it is missing or lacks a change."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
                self._timer = None
            status = self._database.peek("SELECT is_exported FROM status")
            if status and (status != [(True,)] or not FileState.at(self.export_file)):
                with self._transaction(is_writing=True) as db:
                    self._export(db)

    def export_or_warn(self) -> None:
        try:
            self.export()
        except VidspanError as error:
            warn(f"{error} They are kept, but {self.export_file.name} lacks the latest.")

    @contextmanager
    def _transaction(self, *, is_writing: bool) -> Iterator[sqlite3.Connection]:
        """Brings the rows and `_entries` up to date first."""
        with self._lock:
            try:
                with self._database.transaction(is_writing=is_writing) as db:
                    self._catch_up(db, is_writing=is_writing)
                    yield db
            except (sqlite3.Error, OSError) as error:
                self._last_read = None  # `_entries` may hold what was rolled back
                raise VidspanError(
                    f"{self._database.file}: the labels cannot be "
                    f"{'saved' if is_writing else 'read'} ({reason(error)}). "
                    "Check the free space and the permissions, or give another file with --labels."
                ) from error

    def _catch_up(self, db: sqlite3.Connection, *, is_writing: bool) -> None:
        (known,) = db.execute("SELECT export FROM status").fetchone()
        if (found := self._export_state()) and found != known:
            self._import(db)
            db.execute("UPDATE status SET revision = ?, export = ?", [_new_revision(), found])
            if is_writing:
                self._copy_permissions()
        (revision,) = db.execute("SELECT revision FROM status").fetchone()
        if revision != self._revision:
            lines = (line for (line,) in db.execute("SELECT line FROM entries ORDER BY rowid"))
            self._parsed = {line: self._parsed.get(line) or _entry(line) for line in lines}
            self._entries = {entry.key: entry for entry in self._parsed.values()}
            self._revision = revision

    def _import(self, db: sqlite3.Connection) -> None:
        """The export's entries replace those that it was given. Later saves stay."""
        entries = {_line(entry): entry for entry in _read_export(self.export_file)}
        db.execute("DELETE FROM entries WHERE is_exported")
        rows = ((json.dumps(entry.key), line) for line, entry in entries.items())
        db.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?, TRUE)", rows)
        self._parsed |= entries

    def _save(self, db: sqlite3.Connection, changed: Iterable[Entry]) -> None:
        self._revision = _new_revision()
        db.execute("UPDATE status SET revision = ?, is_exported = FALSE", [self._revision])
        for entry in changed:
            if entry:
                db.execute(
                    "INSERT INTO entries VALUES (?, ?, FALSE) "
                    "ON CONFLICT (key) DO UPDATE SET line = excluded.line, is_exported = FALSE",
                    [json.dumps(entry.key), _line(entry)],
                )
                self._entries[entry.key] = entry
            else:
                db.execute("DELETE FROM entries WHERE key = ?", [json.dumps(entry.key)])
                self._entries.pop(entry.key, None)

    def _export(self, db: sqlite3.Connection) -> None:
        lines = (line + "\n" for (line,) in db.execute("SELECT line FROM entries ORDER BY rowid"))
        mode = new_file_mode(self.export_file.parent)
        write_durably(self.export_file, "".join(lines).encode(), mode=mode)
        db.execute("UPDATE entries SET is_exported = TRUE WHERE NOT is_exported")
        db.execute("UPDATE status SET export = ?, is_exported = TRUE", [self._export_state()])

    def _export_state(self) -> str:
        """Empty if there is no export. Other errors are raised, lest an edit be overwritten."""
        try:
            return json.dumps(FileState.of(self.export_file.stat()))
        except (FileNotFoundError, NotADirectoryError):
            return ""

    def _copy_permissions(self) -> None:
        """Opens the database to just those accounts that the user has opened the export to."""
        with suppress(OSError):  # it is another account's, or its drive has no modes
            self._database.file.chmod(self.export_file.stat().st_mode | PRIVATE_FILE)


def _read_export(file: Path) -> list[Entry]:
    entries: dict[Key, Entry] = {}
    text = without_cut_off_save(file, read_own_text(file)) if file.stat().st_size else ""
    for place, record in json_records(file, text):
        with at(file, place):
            entry = parse_entry(record, entries)
        entries[entry.key] = entry
    return list(filter(None, entries.values()))


def _line(entry: Entry) -> str:
    return json.dumps(entry.record())


def _entry(line: str) -> Entry:
    return parse_entry(json.loads(line), earlier={})


def _new_revision() -> str:
    return secrets.token_hex(8)
