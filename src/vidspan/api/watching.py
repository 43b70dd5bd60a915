"""Keeps paths indexed. This is the one loop of `--watch`, `serve` and `mcp`."""

import math
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

from vidspan.api.engine import Engine
from vidspan.api.notes import links_passed_over
from vidspan.core.boundary import Boundary
from vidspan.core.errors import VidspanError, reason, warn
from vidspan.core.files import FileState
from vidspan.core.progress import Progress, Stoppable
from vidspan.library.departures import Departures
from vidspan.library.files.drives import is_gone
from vidspan.library.files.paths import VideoPath, catalogue_roots, outside
from vidspan.library.files.watching import Snapshot, Watch
from vidspan.library.indexing.indexer import IndexStats, OnSkip

FIRST_RETRY_SECONDS = 30.0  # after a failure, and twice as long after each further one
_LONGEST_RETRY_SECONDS = 3600.0

Index = Callable[[Snapshot, Progress, OnSkip], IndexStats]


class Watcher:
    """Calls `index` at the start, and again whenever a change has come to rest."""

    def __init__(
        self,
        engine: Engine,
        paths: Sequence[str],
        index: Index,
        boundary: Boundary | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._index, self._progress = index, Stoppable(progress or engine.progress)
        self._watch = Watch(paths, engine.storage.store.home, boundary)
        self._roots = catalogue_roots(paths)
        self._departures = Departures(engine.storage, self._roots)
        self._thread: threading.Thread | None = None
        self._reported: set[str] = set()  # the problems of the latest pass
        self._retry_seconds = math.inf
        self.problem = ""  # why the latest pass failed
        self.due_in = math.inf  # seconds, after which it makes a pass even if nothing has changed
        self.wake = self._watch.wake

    def covers(self, path: str) -> bool:
        return not outside(self._roots, [path])

    def run(self, after_pass: Callable[[Snapshot, IndexStats], None]) -> None:
        """Watches on this thread. It raises only if the first pass fails, as for a bad setting."""
        with closing(self._watch):
            after_pass(*self.index_once(self._progress))
            self._repeat(lambda: after_pass(*self.index_once(self._progress)))

    def start(self, run_pass: Callable[[], object] | None = None) -> None:
        """Watches in the background until `stop`. A server's `run_pass` wraps `index_once`."""

        def work() -> None:
            one_pass = run_pass or (lambda: self.index_once(self._progress))
            with closing(self._watch), suppress(KeyboardInterrupt):  # from its stopped progress
                self._attempt(one_pass)
                self._repeat(one_pass)

        self._thread = threading.Thread(target=work, name="watch", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Ends the loop and its pass. `join` waits for that."""
        self._progress.stop()
        self._watch.stop()

    def join(self) -> None:
        if self._thread:
            self._thread.join()

    def index_once(self, progress: Progress) -> tuple[Snapshot, IndexStats]:
        earlier, self._reported = self._reported, set()
        waited, self._retry_seconds = self._retry_seconds, math.inf
        longer = FIRST_RETRY_SECONDS if math.isinf(waited) else 2 * waited

        def report(problem: str) -> None:
            self._reported.add(problem)
            if problem not in earlier:  # or a month's log would hold little else
                warn(problem)

        def on_skip(video: VideoPath, why: str) -> None:
            if not is_gone(video.path):
                report(f"Skipped {why}")

        try:
            snapshot = self._watch.take()
            for problem in snapshot.scan.problems:
                report(problem)
            if links := snapshot.scan.links_out:
                report(links_passed_over(links))
            stats = self._index(snapshot, progress, on_skip)
            waiting = filter(None, map(FileState.at, snapshot.changing))
            stats.removed += self._departures.update({state.size for state in waiting})
        except Exception:
            self._retry_seconds = min(longer, _LONGEST_RETRY_SECONDS)
            raise
        if stats.may_succeed_later:
            self._retry_seconds = min(longer, _LONGEST_RETRY_SECONDS)
        self.problem = ""
        return snapshot, stats

    def _repeat(self, one_pass: Callable[[], object]) -> None:
        while self._watch.wait(at_most=min(self._retry_seconds, self.due_in)):
            self._attempt(one_pass)

    def _attempt(self, one_pass: Callable[[], object]) -> None:
        """Outlasts any failure, as nobody is there to start the watcher again."""
        try:
            one_pass()
        except BrokenPipeError:  # whoever read the summaries has left
            raise
        except Exception as error:
            if not isinstance(error, VidspanError | OSError):
                traceback.print_exc()
            self.problem = str(error) if isinstance(error, VidspanError) else f"{reason(error)}."
            warn(f"{self.problem} Indexing will be tried again.")
