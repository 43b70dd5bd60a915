"""Temporary files that are found and removed later if their process is killed."""

import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

from filelock import FileLock

from vidspan.core.files import is_temporary
from vidspan.core.locks import try_lock

_FOLDER, _LOCK, _NOTES = "scratch", "lock", "elsewhere.jsonl"
_PREFIX = "vidspan-"  # the store may be in a folder where the user has a `scratch` too
_GATE = ".lock"  # held while a folder is made, so that none is seen before it is locked


class Scratch:
    """A folder in the store, which is locked for as long as it is in use."""

    def __init__(self, home: Path) -> None:
        try:
            (home / _FOLDER).mkdir(parents=True, exist_ok=True)
            remove_abandoned(home)
            with FileLock(home / _FOLDER / _GATE):
                self._claim(home / _FOLDER)
        except OSError:  # the store is read-only or full
            self._claim(None)

    def note(self, file: Path) -> None:
        """Records a temporary file that has to be in another folder."""
        with suppress(OSError), (self.folder / _NOTES).open("a") as notes:
            print(json.dumps(str(file.absolute())), file=notes)

    def close(self) -> None:
        self._lock.release()
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _claim(self, parent: Path | None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        self._lock = FileLock(self.folder / _LOCK, thread_local=False)
        self._lock.acquire()


def remove_abandoned(home: Path) -> None:
    if not (folders := list(home.glob(f"{_FOLDER}/{_PREFIX}*/"))):
        return
    with FileLock(home / _FOLDER / _GATE):
        for folder in folders:
            with suppress(FileNotFoundError, PermissionError):  # it has ended, or is another user's
                if try_lock(lock := FileLock(folder / _LOCK), 0):
                    lock.release()
                    _remove_noted(folder / _NOTES)
                    shutil.rmtree(folder)


def _remove_noted(notes: Path) -> None:
    for line in notes.read_bytes().splitlines() if notes.exists() else ():
        with suppress(OSError, ValueError):
            if is_temporary(file := Path(json.loads(line))):
                file.unlink()
