"""Indexing while the server answers."""

import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from vidspan.core.errors import VidspanError
from vidspan.core.progress import Progress, Report


@dataclass(eq=False)
class Task:
    label: str
    total: float | None
    done: float


class Background(Progress):
    """One piece of work at a time. It is also that work's progress, for clients to ask about."""

    def __init__(self, index: Callable[[Sequence[str], Progress], list[str]]) -> None:
        """`index` gives the problems that it met."""
        self._index, self._thread = index, ThreadPoolExecutor(1, thread_name_prefix="vidspan")
        self._stopping = threading.Event()
        self._waiting: list[Sequence[str]] = []  # the first is being done
        self._changing = threading.Lock()
        self.tasks: list[Task] = []
        self.problems: list[str] = []

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting)

    def add(self, paths: Sequence[str]) -> None:
        with self._changing:
            if paths and paths not in self._waiting[1:]:
                self.problems = self.problems if self._waiting else []
                self._waiting.append(paths)
                self._thread.submit(self._do, paths)

    def stop(self) -> None:
        """What was encoded so far is saved."""
        self._stopping.set()
        self._thread.shutdown(cancel_futures=True)

    @contextmanager
    def task(self, label: str, total: float | None = None, done: float = 0) -> Iterator[Report]:
        def report(now_done: float) -> None:
            if self._stopping.is_set():
                raise KeyboardInterrupt
            task.done = now_done

        self.tasks.append(task := Task(label, total, done))
        try:
            yield report
        finally:
            self.tasks.remove(task)

    def _do(self, paths: Sequence[str]) -> None:
        try:
            self.problems += self._index(paths, self)
        except VidspanError as error:
            self.problems.append(str(error))
        except Exception:  # nobody waits for this thread
            traceback.print_exc()
            self.problems.append("Indexing failed on a fault in vidspan. The server's log has it.")
        finally:
            with self._changing:
                self._waiting.pop(0)
