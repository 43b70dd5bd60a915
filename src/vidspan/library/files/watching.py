"""Tells when watched folders need indexing, and which of their files are still being written."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import watchfiles

from vidspan.core.errors import VidspanError, reason
from vidspan.core.files import VIDEO_SUFFIXES, FileState
from vidspan.library.files.paths import catalogue_roots
from vidspan.media.subtitles.sidecars import READABLE

QUIET_SECONDS = 5.0  # without a change, after which a file counts as complete
_TICK_MILLISECONDS = 250


class Watch:
    """Iterating yields once at the start, and then whenever a change has come to rest."""

    def __init__(self, paths: Sequence[str], home: Path) -> None:
        self._roots, self._home = catalogue_roots(paths), home.resolve()
        self._changed: dict[str, float] = {}  # each path's latest change, on the monotonic clock
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None
        self.has_begun = threading.Event()  # from then on, no change is missed

    def __iter__(self) -> Iterator[None]:
        for changes in self._ticks():
            now, is_due = time.monotonic(), not self.has_begun.is_set()
            self._changed.update((path, now) for _, path in changes if self._matters(path))
            self.has_begun.set()
            for path, latest in self._changed.copy().items():
                if now - latest >= QUIET_SECONDS:
                    is_due = True
                    del self._changed[path]
            if is_due:
                yield

    def follow(self, work: Callable[[], None]) -> None:
        """Runs `work`, which iterates over this watch, on a thread that `stop` waits for."""
        self._thread = threading.Thread(target=work, name="watch", daemon=True)
        self._thread.start()

    def is_changing(self, path: str) -> bool:
        """Whether a file was seen to change lately. If so, there will be another yield."""
        return path in self._changed

    def is_complete(self, path: str) -> bool:
        """Whether a file is neither changing, nor so new that it may be."""
        state = FileState.at(path)  # for a change that has not been reported yet
        if state and abs(time.time() - state.changed / 1e9) < QUIET_SECONDS:
            self._changed.setdefault(path, time.monotonic())
        return not self.is_changing(path)

    def stop(self) -> None:
        self._stopped.set()
        if self._thread:
            self._thread.join()

    def _ticks(self) -> Iterator[set[tuple[watchfiles.Change, str]]]:
        try:
            yield from watchfiles.watch(
                *filter(os.path.exists, self._roots),
                watch_filter=None,  # with one, a stream of other changes would allow no tick
                debounce=_TICK_MILLISECONDS,
                rust_timeout=_TICK_MILLISECONDS,
                yield_on_timeout=True,
                stop_event=self._stopped,
                ignore_permission_denied=True,  # indexing reports those
            )
        except (OSError, RuntimeError) as error:
            raise VidspanError(
                f"The folders cannot be watched ({reason(error)}). To look at them at intervals "
                "instead, set WATCHFILES_FORCE_POLLING=1."
            ) from error
        finally:
            self.has_begun.set()  # so that nobody waits for ever

    def _matters(self, path: str) -> bool:
        file = Path(path)
        if file.is_relative_to(self._home) or file.name.startswith("."):
            return False
        suffix = file.suffix.lower()
        # A folder that is moved in or out is reported without its files.
        return suffix in VIDEO_SUFFIXES or suffix in READABLE or not os.path.isfile(path)  # noqa: PTH113
