"""How slow work says how far it has come, without knowing who is watching."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from vidspan.core.errors import printable

_Item = TypeVar("_Item")
Report = Callable[[float], None]  # takes the amount done so far, in the unit of the total


class Progress:
    """Shows nothing."""

    @contextmanager
    def task(self, label: str, total: float | None = None, done: float = 0) -> Iterator[Report]:
        yield lambda done: None

    def for_several(self, items: Sequence[object]) -> "Progress":
        """With only one item, its own progress says all."""
        return self if len(items) > 1 else SILENT

    def each(self, label: str, items: Sequence[_Item]) -> Iterator[_Item]:
        """Goes through the items as one task."""
        with self.for_several(items).task(label, len(items)) as report:
            for count, item in enumerate(items, 1):
                yield item
                report(count)


SILENT = Progress()


class ProgressLines(Progress):
    """For logs: a line on standard error now and then, and none for quick work."""

    def __init__(self, seconds_between_lines: float = 15.0) -> None:
        self._interval = seconds_between_lines

    @contextmanager
    def task(self, label: str, total: float | None = None, done: float = 0) -> Iterator[Report]:
        began = last_line = time.monotonic()

        def report(now_done: float) -> None:
            nonlocal last_line
            now = time.monotonic()
            if now - last_line < self._interval:
                return
            last_line, line = now, printable(label)
            if total and done < now_done <= total:
                left = (now - began) * (total - now_done) / (now_done - done)
                line += f": {now_done / total:.0%}, {timedelta(seconds=round(left))} left"
            print(line, file=sys.stderr, flush=True)

        yield report


class ProgressBars(Progress):
    """For terminals: a bar for each running task, with the time left."""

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
            yield lambda now_done: self._bars.update(bar, completed=now_done)
        finally:
            self._bars.remove_task(bar)
            if not self._bars.tasks:
                self._bars.stop()


def on_standard_error() -> Progress:
    return ProgressBars() if sys.stderr and sys.stderr.isatty() else ProgressLines()
