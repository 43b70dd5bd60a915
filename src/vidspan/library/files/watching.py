"""Tells when watched paths need indexing, and which of their files are still being written.

Only scans decide that. So it holds on a network drive, and for a folder that has been replaced.
"""

import math
import os
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vidspan.core.boundary import Boundary
from vidspan.core.files import VIDEO_SUFFIXES, FileState
from vidspan.library.files import events
from vidspan.library.files.drives import identity
from vidspan.library.files.paths import VideoPath
from vidspan.library.files.scanning import Scan, scan
from vidspan.library.files.walking import is_hidden, suffix_of
from vidspan.media.subtitles.sidecars import READABLE

QUIET_SECONDS = 5.0  # without a change, after which a file counts as complete
SCAN_SECONDS = 10.0  # between scans, if no change is reported
_SCANS_PER_QUIET = 5  # while a file is changing
_REST_PER_SCAN = 20  # times a scan's duration, so that a large archive costs a twentieth of a core


class Snapshot(NamedTuple):
    scan: Scan
    changing: frozenset[str]  # the files that may still be being written

    @property
    def complete(self) -> list[VideoPath]:
        return [video for video in self.scan.videos if video.path not in self.changing]


class _Sighting(NamedTuple):
    state: FileState
    since: float  # on the monotonic clock: a network drive's own clock may be wrong


class Watch:
    """`take` a snapshot, index it, `wait`, and so on. Only `wake` and `stop` are thread-safe."""

    def __init__(self, paths: Sequence[str], home: Path, boundary: Boundary | None) -> None:
        self._paths, self._boundary = paths, boundary
        self._home = os.path.join(home.resolve(), "")  # noqa: PTH118 (for the last separator)
        self._seen: dict[str, _Sighting] | None = None
        self._taken: dict[str, FileState] = {}  # the complete files of the latest snapshot
        self._folders: dict[str, str] = {}  # each one's identity
        self._events: events.Events | None = None
        self._woken, self._stopped = threading.Event(), threading.Event()
        self._rest = 0.0  # seconds

    def take(self) -> Snapshot:
        """Scans. The first call waits for new files, as a copy that has just ended is usual."""
        is_first = self._seen is None
        snapshot = self._scan()
        if is_first and snapshot.changing:
            latest = max(sighting.since for sighting in (self._seen or {}).values())
            self._stopped.wait(latest + QUIET_SECONDS - time.monotonic())
            snapshot = self._scan()
        self._taken = self._complete(snapshot)
        return snapshot

    def wait(self, at_most: float = math.inf) -> bool:
        """Waits until a change has come to rest, or for so many seconds. False means stopped."""
        deadline = time.monotonic() + at_most
        has_changing = True
        while (left := deadline - time.monotonic()) > 0:
            if not has_changing:
                self._woken.wait(min(SCAN_SECONDS, left))
            if self._stopped.wait(max(QUIET_SECONDS / _SCANS_PER_QUIET, self._rest)):
                break
            self._woken.clear()
            snapshot = self._scan()
            has_changing = bool(snapshot.changing)
            settled = {p: state for p, state in self._taken.items() if p not in snapshot.changing}
            if self._complete(snapshot) != settled:
                break
        return not self._stopped.is_set()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()

    def close(self) -> None:
        if self._events:
            self._events.close()

    def _scan(self) -> Snapshot:
        started = time.monotonic()
        found = scan(self._paths, self._boundary)
        seen = {}
        for path in [*(video.path for video in found.videos), *found.subtitles]:
            # Whoever saves an upload in the store indexes it.
            if not path.startswith(self._home) and (state := FileState.at(path)):
                seen[path] = self._sighting(path, state)
        self._seen = seen
        self._rest = _REST_PER_SCAN * (time.monotonic() - started)
        self._listen_to(found)
        # From the start, as a slow scan shows nothing of what happened to a file after its turn.
        changing = (path for path, one in seen.items() if started - one.since < QUIET_SECONDS)
        return Snapshot(found, frozenset(changing))

    def _sighting(self, path: str, state: FileState) -> _Sighting:
        now = time.monotonic()
        if self._seen is None:  # so there is only the file's own word
            age = min(abs(time.time() - stamp / 1e9) for stamp in (state.modified, state.changed))
            return _Sighting(state, since=now - age if age < QUIET_SECONDS else -math.inf)
        earlier = self._seen.get(path)
        return earlier if earlier and earlier.state == state else _Sighting(state, since=now)

    def _complete(self, snapshot: Snapshot) -> dict[str, FileState]:
        seen = (self._seen or {}).items()
        return {path: one.state for path, one in seen if path not in snapshot.changing}

    def _listen_to(self, found: Scan) -> None:
        walked = [os.path.realpath(f) for walk in found.walks.values() for f in walk.folders]
        folders = {f: identity(f) for f in walked if not (f + os.sep).startswith(self._home)}
        if folders != self._folders:
            self.close()
            self._folders = folders
            listened = list(map(os.path.realpath, found.walks)) if events.IS_RECURSIVE else folders
            self._events = events.Events(listened, self._matters, on_change=self.wake)

    def _matters(self, path: str) -> bool:
        if path.startswith(self._home) or is_hidden(Path(path).name):
            return False
        # A folder that is moved in or out is reported without its files.
        is_folder = path in self._folders or os.path.isdir(path)  # noqa: PTH112
        return is_folder or suffix_of(path) in (*VIDEO_SUFFIXES, *READABLE)
