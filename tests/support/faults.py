"""Makes one call of the file system or the database fail, once."""

import errno
import io
import os
import sqlite3
import warnings
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest

from vidspan import VidspanError

_BY_PATH = "stat", "open", "scandir", "listdir", "mkdir", "replace", "unlink", "rmdir", "chmod"


@contextmanager
def failing_call(number, under):
    """Yields a list, which has the call that failed if there were so many."""
    calls, failed, connect = count(), [], sqlite3.connect

    def is_due(name, path):
        if (isinstance(path, int) or str(path).startswith(str(under))) and next(calls) == number:
            failed.append((name, path))
            return True
        return False

    def failing(original):
        def call(path=".", *arguments, **settings):
            if is_due(original.__name__, path):
                raise OSError(errno.EIO, os.strerror(errno.EIO), str(path))
            return original(path, *arguments, **settings)

        return call

    class Connection(sqlite3.Connection):
        def execute(self, statement, *values):
            if is_due(statement[:30], under):
                error = sqlite3.OperationalError("disk I/O error")
                error.sqlite_errorcode = sqlite3.SQLITE_IOERR
                raise error
            return super().execute(statement, *values)

    def failing_connect(path, *arguments, **settings):
        path = Path(os.devnull, "nowhere") if is_due("connect", path) else path
        return connect(path, *arguments, factory=Connection, **settings)

    with pytest.MonkeyPatch.context() as patches, warnings.catch_warnings(action="ignore"):
        for module, name in [*((os, name) for name in _BY_PATH), (os, "fsync"), (io, "open")]:
            patches.setattr(module, name, failing(getattr(module, name)))
        patches.setattr(sqlite3, "connect", failing_connect)
        with suppress(VidspanError, OSError):
            yield failed
