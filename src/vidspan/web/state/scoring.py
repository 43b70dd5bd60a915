"""Shares the default model's work among processes while searches queue.

Scoring holds Python's interpreter lock, so threads would only take turns at it.
"""

import math
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from queue import Empty, LifoQueue
from weakref import WeakKeyDictionary

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.machine import usable_cores
from vidspan.models.auto.grounder import AutoGrounder
from vidspan.models.grounder import Grounding
from vidspan.web.state import scoring_worker

_MOST_WORKERS = 8
_FEWEST_VIDEOS = 4  # fewer are scored about as soon as they are sent
_BUSY_SECONDS = 5.0  # after two searches have overlapped


def worker_count() -> int:
    return min(usable_cores(), _MOST_WORKERS) if usable_cores() > 1 else 0


class _Worker:
    """One process, which starts when it is first needed. One thread at a time may use it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._sent = WeakKeyDictionary[VideoFeatures, int]()
        self._numbers = count()

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], moments: int
    ) -> list[Grounding]:
        self._process = process = self._process or _start()
        assert process.stdin
        assert process.stdout
        new = {}
        for video in videos:
            if video not in self._sent:
                self._sent[video] = number = next(self._numbers)
                new[number] = video
        task = scoring_worker.Task(
            new=new,
            kept=list(self._sent.values()),
            videos=[self._sent[video] for video in videos],
            queries=list(queries),
            moments=moments,
        )
        pickle.dump(task, process.stdin)
        process.stdin.flush()
        groundings: list[Grounding] = pickle.load(process.stdout)
        return groundings

    def close(self) -> None:
        if self._process:
            with suppress(OSError), self._process:  # which closes its pipes, and waits
                self._process.kill()


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", scoring_worker.__name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # what fails there is done again here, and reported then
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )


class ScoringWorkers:
    """Thread-safe. A server with one client at a time starts no process."""

    def __init__(self) -> None:
        self._all = [_Worker() for _ in range(worker_count())]
        self._idle = LifoQueue[_Worker]()  # so that no more are started than are needed
        for worker in self._all:
            self._idle.put(worker)
        self._lock = threading.Lock()
        self._searches, self._busy_until = 0, -math.inf

    @contextmanager
    def searching(self) -> Iterator[bool]:
        """Counts a search in. Yields whether the server is busy with others too."""
        with self._lock:
            self._searches += 1
            if self._searches > 1:
                self._busy_until = time.monotonic() + _BUSY_SECONDS
        try:
            yield time.monotonic() < self._busy_until
        finally:
            with self._lock:
                self._searches -= 1

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], moments: int
    ) -> list[Grounding] | None:
        """None if no worker is free, or it fails. One that has failed is not used again."""
        try:
            worker = self._idle.get_nowait()
        except Empty:
            return None
        try:
            groundings = worker.ground_each(videos, queries, moments)
        except (OSError, EOFError, ValueError, pickle.PickleError):
            worker.close()
            return None
        self._idle.put(worker)
        return groundings

    def close(self) -> None:
        for worker in self._all:
            worker.close()


@dataclass(eq=False)
class SharedGrounder(AutoGrounder):
    """The shipped default model. A worker's results differ from its own only by rounding."""

    workers: ScoringWorkers

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
    ) -> list[Grounding]:
        if len(videos) < _FEWEST_VIDEOS:
            return super().ground_each(videos, queries, count)
        with self.workers.searching() as is_busy:
            groundings = self.workers.ground_each(videos, queries, count) if is_busy else None
            return groundings or super().ground_each(videos, queries, count)
