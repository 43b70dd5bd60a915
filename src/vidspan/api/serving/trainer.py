"""Trains as a process of its own, and tells the server of it in lines of JSON.

python -m vidspan.api.serving.trainer OUT RECIPE [KEY=VALUE]...
"""

import json
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from vidspan.api.training import train
from vidspan.core.errors import VidspanError, VidspanWarning
from vidspan.core.progress import Progress, Report


def _tell(**message: object) -> None:
    print(json.dumps(message), file=sys.__stdout__, flush=True)


class _Reports(Progress):
    @contextmanager
    def task(self, label: str, total: float | None = None, done: float = 0) -> Iterator[Report]:
        _tell(task=[label, total, done])
        yield lambda completed: _tell(task=[label, total, completed])


def _end_with_the_server() -> None:
    os.read(0, 1)  # it returns when the server's end of the pipe closes, even if that was killed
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
