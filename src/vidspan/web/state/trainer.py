"""Trains as a process of its own, and tells the server of it in lines of JSON.

python -m vidspan.web.state.trainer OUT RECIPE [KEY=VALUE]...
"""

import json
import os
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path

from vidspan.api.training import train
from vidspan.core.errors import VidspanError, VidspanWarning
from vidspan.core.progress import Progress, Report

_HEARTBEAT_SECONDS = 0.5
_output_lock = threading.Lock()  # so that no heartbeat lands within a line


def _tell(**message: object) -> None:
    with _output_lock:
        print(json.dumps(message), file=sys.__stdout__, flush=True)


class _Reports(Progress):
    @contextmanager
    def task(self, label: str, total: float | None = None, done: float = 0) -> Iterator[Report]:
        _tell(task=[label, total, done])
        yield lambda completed: _tell(task=[label, total, completed])


def _end_with_the_server() -> None:
    """Writes empty lines until one fails, as it does once the server is gone, even if killed.

    Waiting for stdin to close would be simpler. But on Windows, importing NumPy or SciPy hangs
    while a thread reads stdin: https://github.com/numpy/numpy/issues/24290
    """
    with suppress(OSError):
        while True:
            time.sleep(_HEARTBEAT_SECONDS)
            with _output_lock:
                os.write(1, b"\n")
    os._exit(1)


def _show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
    if category is VidspanWarning:
        _tell(warning=str(message))


def main(arguments: list[str]) -> None:
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    out, recipe, *changes = arguments
    warnings.showwarning = _show
    try:
        with redirect_stdout(sys.stderr):
            _tell(metrics=train(recipe, changes, Path(out), progress=_Reports()))
    except VidspanError as error:
        _tell(error=str(error))


if __name__ == "__main__":
    main(sys.argv[1:])
