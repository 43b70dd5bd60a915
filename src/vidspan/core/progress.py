"""Progress reporting, independent of how it is displayed."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from vidspan.core.errors import printable

_LOG_INTERVAL_SECONDS = 15.0
_Item = TypeVar("_Item")
Report = Callable[[float], None]  # takes the amount done so far, in the unit of the total


class Progress:
    """The base reporter, which shows nothing."""

    @contextmanager
    def task(self, label: str, total: float | None = None, done: float = 0) -> Iterator[Report]:
        yield lambda done: None

    def for_batch(self, items: Sequence[object]) -> "Progress":
        """This reporter, or a silent one for a single item, whose own progress is enough."""
        return self if len(items) > 1 else SILENT

    def each(self, label: str, items: Sequence[_Item]) -> Iterator[_Item]:
        """Yields the items, reporting them as one task."""
        with self.for_batch(items).task(label, len(items)) as report:
            for count, item in enumerate(items, 1):
                yield item
                report(count)


SILENT = Progress()


class Stoppable(Progress):
    """Interrupts other threads when they next report, as Ctrl-C reaches only the main one."""

    def __init__(self, inner: Progress) -> None:
        self._inner, self._stopped = inner, threading.Event()

    def stop(self) -> None:
        self._stopped.set()

    @contextmanager
    def task(self, label: str, total: float | None = None, done: float = 0) -> Iterator[Report]:
        with self._inner.task(label, total, done) as show:

            def report(completed: float) -> None:
                if self._stopped.is_set():
                    raise KeyboardInterrupt
                show(completed)

            yield report


@dataclass(eq=False)
class Task:
    label: str
    total: float | None
    done: float


class Tracked(Progress):
    """Keeps its running tasks for another thread to read.

    Once it is cancelled, its next report raises KeyboardInterrupt, as Ctrl-C would.
    """

    def __init__(self) -> None:
        self.tasks, self.cancelled = list[Task](), threading.Event()

    @contextmanager
    def task(self, label: str, total: float | None = None, done: float = 0) -> Iterator[Report]:
        def report(completed: float) -> None:
            self.check()
            task.done = completed

        self.tasks.append(task := Task(label, total, done))
        try:
            report(done)
            yield report
        finally:
            self.tasks.remove(task)

    def check(self) -> None:
        if self.cancelled.is_set():
            raise KeyboardInterrupt


class ProgressLines(Progress):
    """Prints an occasional line to stderr, for logs. Quick tasks print nothing."""

    @contextmanager
    def task(self, label: str, total: float | None = None, done: float = 0) -> Iterator[Report]:
        started = last_line = time.monotonic()

        def report(completed: float) -> None:
            nonlocal last_line
            now = time.monotonic()
            if now - last_line < _LOG_INTERVAL_SECONDS:
                return
            last_line, line = now, printable(label)
            if total and done < completed <= total:
                left = (now - started) * (total - completed) / (completed - done)
                line += f": {completed / total:.0%}, {timedelta(seconds=round(left))} left"
            print(line, file=sys.stderr, flush=True)

        yield report


class ProgressBars(Progress):
    """Shows a terminal progress bar for each running task, with the time left."""

    def __init__(self) -> None:
        from rich import console, progress

        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
            speed_estimate_period=120,
        )

    @contextmanager
    def task(self, label: str, total: float | None = None, done: float = 0) -> Iterator[Report]:
        label = printable(label if len(label) <= 48 else label[:47] + "…")
        bar = self._bars.add_task(label, total=total, completed=int(done))
        self._bars.start()
        try:
            yield lambda completed: self._bars.update(bar, completed=completed)
        finally:
            self._bars.remove_task(bar)
            if not self._bars.tasks:
                self._bars.stop()


def stderr_progress(is_shown: bool = True) -> Progress:
    if not is_shown:
        return SILENT
    return ProgressBars() if sys.stderr and sys.stderr.isatty() else ProgressLines()
