"""Indexes videos on a background thread."""

import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from vidspan.core.errors import VidspanError
from vidspan.core.progress import Progress, Report, Stoppable


@dataclass(eq=False)
class Task:
    label: str
    total: float | None
    done: float


class BackgroundIndexer(Progress):
    """Runs one indexing pass at a time, and records its progress for clients to poll."""

    def __init__(self, index: Callable[[Sequence[str], Progress], list[str]]) -> None:
        """`index` indexes some paths, and returns the problems that it met."""
        self._index, self._thread = index, ThreadPoolExecutor(1, thread_name_prefix="vidspan")
        self._progress = Stoppable(self)
        self._queue: list[Sequence[str]] = []  # the first is running
        self._lock = threading.Lock()
        self.tasks: list[Task] = []
        self.problems: list[str] = []

    @property
    def is_busy(self) -> bool:
        return bool(self._queue)

    def add(self, paths: Sequence[str]) -> None:
        with self._lock:
            if paths and paths not in self._queue[1:]:
                self.problems = self.problems if self._queue else []
                self._queue.append(paths)
                self._thread.submit(self._run, paths)

    def stop(self) -> None:
        """Stops indexing, and saves what was encoded so far."""
        self._progress.stop()
        self._thread.shutdown(cancel_futures=True)

    @contextmanager
    def task(self, label: str, total: float | None = None, done: float = 0) -> Iterator[Report]:
        self.tasks.append(task := Task(label, total, done))
        try:
            yield partial(setattr, task, "done")
        finally:
            self.tasks.remove(task)

    def _run(self, paths: Sequence[str]) -> None:
        try:
            self.problems += self._index(paths, self._progress)
        except VidspanError as error:
            self.problems.append(str(error))
        except Exception:  # nobody waits for this thread
            traceback.print_exc()
            self.problems.append("Indexing failed on a bug in vidspan. See the server's log.")
        finally:
            with self._lock:
                self._queue.pop(0)
