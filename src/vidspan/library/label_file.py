"""The labels file. A save adds a line, so it takes no longer in a large file."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from vidspan.core.errors import VidspanError, reason
from vidspan.core.files import FileState, write_durably
from vidspan.core.permissions import new_file_mode
from vidspan.core.text import read_own_text
from vidspan.datasets.annotations.labels import Entry, Key, parse_entry, without_cut_off_save
from vidspan.datasets.text_files import at, json_records

_SMALL = 200  # entries; such a file is rewritten in a few milliseconds, and so is always tidy
_TAIL_BYTES = 4096


class LabelFile:
    """Keeps the entries in memory, and follows what other processes and editors do to the file."""

    def __init__(self, path: Path) -> None:
        self.path, self._entries = path.resolve(), dict[Key, Entry]()
        self._lock = threading.RLock()
        self._file_lock = FileLock(self.path.with_name(f".{self.path.name}.lock"))
        self._seen: tuple[int, FileState] | None = None  # the inode and state that were read
        self._tail = b""  # its last bytes then, if lines may be added after them
        self._is_tidy = True  # whether it has one line for each entry

    @contextmanager
    def reading(self) -> Iterator[dict[Key, Entry]]:
        with self._lock:
            if self._stamp() != self._seen:
                with suppress(OSError):  # a read-only folder has no writers to wait for
                    self._file_lock.acquire()
                try:
                    self._refresh()
                finally:
                    self._file_lock.release()
            yield self._entries

    @contextmanager
    def editing(self) -> Iterator[dict[Key, Entry]]:
        """Locks the file for `save`, and yields its entries."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, self._file_lock:
                self._refresh()
                yield self._entries
        except OSError as error:
            self._seen = None
            raise VidspanError(
                f"{self.path}: the label cannot be saved ({reason(error)}). "
                "Free some space, or give another file with --labels."
            ) from error

    def save(self, *changed: Entry) -> None:
        """Stores entries, and returns once they are on disk. An empty one is a deletion."""
        if len(self._entries) <= _SMALL or not self._tail:
            self._rewrite(self._entries | {entry.key: entry for entry in changed})
            return
        lines = b"".join(_line(entry, entry.key in self._entries) for entry in changed)
        with self.path.open("r+b", buffering=0) as file:
            end = file.seek(0, os.SEEK_END)
            try:
                rest = lines
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(end)
                raise
        for entry in changed:
            self._put(entry)
        self._note_end()

    def tidy(self) -> None:
        """Drops the lines that later ones replace."""
        if not self._is_tidy:
            self._seen = None  # so that no edit by hand is missed
            with self.editing() as entries:
                self._rewrite(entries)

    def _rewrite(self, entries: dict[Key, Entry]) -> None:
        kept = {key: entry for key, entry in entries.items() if entry}
        content = b"".join(map(_line, kept.values()))
        write_durably(self.path, content, mode=new_file_mode(self.path.parent))
        self._entries, self._is_tidy = kept, True
        self._note_end()

    def _refresh(self) -> None:
        stamp, seen = self._stamp(), self._seen
        if stamp == seen and len(self._entries) > _SMALL:  # file times may be too coarse to trust
            return
        self._seen = None
        if not self._read_added(seen, stamp):
            self._entries, self._is_tidy, text = {}, True, ""
            if stamp and stamp[1].size:
                text = without_cut_off_save(self.path, read_own_text(self.path))
            self._parse(text)
        self._note_end()

    def _read_added(
        self, seen: tuple[int, FileState] | None, now: tuple[int, FileState] | None
    ) -> bool:
        """Reads only the new lines, if another server has just added some."""
        is_large = len(self._entries) > _SMALL and self._tail
        if not (is_large and seen and now and now[0] == seen[0] and now[1].size > seen[1].size):
            return False
        with self.path.open("rb") as file:
            file.seek(seen[1].size - len(self._tail))
            content = file.read()
        with suppress(VidspanError, UnicodeError):  # reading it whole gives the right line number
            if content.startswith(self._tail):
                self._parse(content[len(self._tail) :].decode())
                return True
        return False

    def _parse(self, text: str) -> None:
        for place, record in json_records(self.path, text):
            with at(self.path, place):
                self._put(parse_entry(record, self._entries))

    def _put(self, entry: Entry) -> None:
        self._is_tidy &= entry.key not in self._entries
        self._entries[entry.key] = entry
        if not entry:
            del self._entries[entry.key]

    def _note_end(self) -> None:
        """Remembers the file as it is. After a failure, it is read again when next needed."""
        self._seen, self._tail = None, b""
        with suppress(OSError), self.path.open("rb") as file:
            status = os.fstat(file.fileno())
            file.seek(max(status.st_size - _TAIL_BYTES, 0))
            # One that an editor saved in another form is rewritten first.
            self._tail = tail if (tail := file.read()).endswith((b"}\n", b"}\r\n")) else b""
            self._seen = status.st_ino, FileState.of(status)

    def _stamp(self) -> tuple[int, FileState] | None:
        try:
            status = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return status.st_ino, FileState.of(status)


def _line(entry: Entry, replaces: bool = False) -> bytes:
    return (json.dumps(entry.record(replaces=replaces)) + "\n").encode()
