"""A standing query, which reports each new moment once: `find --watch`."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from filelock import FileLock

from vidspan.api.answering import Answer, answers, as_moment, checked
from vidspan.api.engine import Engine, Model
from vidspan.api.moment import Moment
from vidspan.api.request import Request
from vidspan.api.verification import Verification
from vidspan.api.watching import Watcher
from vidspan.core.errors import VidspanError, warn
from vidspan.core.files import FileState, writing_to
from vidspan.core.locks import try_lock
from vidspan.core.progress import Progress
from vidspan.core.spans import are_alike, as_spans
from vidspan.core.tracks import Box, box_iou
from vidspan.library.alerted import Alerted, Report, file_for
from vidspan.library.files.drives import is_gone
from vidspan.library.files.paths import catalogue_roots
from vidspan.library.files.scanning import check_paths
from vidspan.library.files.watching import Snapshot
from vidspan.library.indexing.indexer import IndexStats, OnSkip
from vidspan.search.across_files import MARGIN_SECONDS
from vidspan.search.recordings import Recordings, recordings_in
from vidspan.search.scope import Scope
from vidspan.streams.candidate import Candidate, Part
from vidspan.streams.spec import IndexOptions

PATIENCE_SECONDS = 10.0  # for a recording's next file, beyond the length of its last
_UNDER_WAY_SECONDS = 1.5  # a moment that ends this near the end of the footage may go on
_SAME_THING = 0.3  # the IoU of two boxes


class StandingQuery:
    """Searches the footage that has arrived since it was first started with these settings."""

    def __init__(
        self,
        engine: Engine,
        model: Model,
        requests: Sequence[Request],
        paths: Sequence[str],
        options: IndexOptions,
        verification: Verification,
    ) -> None:
        check_paths(paths)
        self._engine, self._paths, self._options = engine, paths, options
        self._requests = [replace(request, all=True) for request in requests]
        self._model, self._verification = model, verification
        question = [*map(repr, requests), *sorted(catalogue_roots(paths))]
        self._file = file_for(engine.storage.store.home, question)
        self._state = Alerted()
        self._waiting: dict[str, float] = {}  # since when each file has had a moment under way
        self._warned: set[str] = set()
        self.watcher = Watcher(engine, paths, self._index)

    def run(self, report: Callable[[Moment], object], on_ready: Callable[[], object]) -> None:
        """Returns when the `watcher` is stopped. A moment is remembered once it is reported."""
        lock = FileLock(self._file.with_suffix(".lock"))
        with writing_to(self._file):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            if not try_lock(lock, 0):
                raise VidspanError("This very watch is running already. Stop that one first.")
        try:
            if self._file.exists():
                self._state = Alerted.read(self._file)
            self._state.write(self._file)
            self._searchers = self._engine.searchers(self._requests, self._model)
            on_ready()
            self.watcher.run(after_pass=lambda snapshot, _: self._search(snapshot, report))
        finally:
            lock.release()

    def _index(self, snapshot: Snapshot, progress: Progress, on_skip: OnSkip) -> IndexStats:
        """Leaves old footage alone, but for the last of it, from which a moment may run on."""
        since = self._state.since - MARGIN_SECONDS
        videos = [video for video in snapshot.complete if _arrival(video.path) >= since]
        return self._engine.index(self._paths, videos, self._options, progress, on_skip=on_skip)

    def _search(self, snapshot: Snapshot, report: Callable[[Moment], object]) -> None:
        state, scope = self._state, self._engine.scope(self._paths)
        recordings = recordings_in(scope, self._options)
        arrived = [v.path for v in snapshot.complete if _arrival(v.path) >= state.since]
        unsearched = [path for path in arrived if state.searched.get(path) != _version(path)]
        new = set(unsearched) & scope.usable
        under_way = set[str]()
        for moment, query in self._moments(scope, recordings, new) if new else ():
            paths = {part.video.path for part in moment.parts}
            if paths.isdisjoint(new):
                continue
            if not self._is_reported(moment, query):
                if self._may_go_on(moment, recordings):
                    under_way |= paths & new
                    continue
                report(as_moment(moment, query))
            # Also if it was reported before, as it may have gone on into further files.
            for part in (part for part in moment.parts if part.video.path in new):
                known = Report(query, part.start, part.end, _place(moment, part))
                state.reports.setdefault(part.video.path, []).append(known)
            state.write(self._file)
        self._waiting = {path: at for path, at in self._waiting.items() if path in under_way}
        self.watcher.due_in = PATIENCE_SECONDS / 2 if under_way else math.inf
        if new:
            state.searched |= {path: _version(path) for path in new - under_way}
            for path in list(filter(is_gone, state.searched.keys() - set(arrived))):
                del state.searched[path]
                state.reports.pop(path, None)
            state.write(self._file)

    def _moments(
        self, scope: Scope, recordings: Recordings, new: set[str]
    ) -> Iterator[tuple[Candidate, str | None]]:
        """The matches in the new files and in the footage just before them, in order of time."""
        paths = {
            *new,
            *(one for path in new for one in recordings.leading_to(path, MARGIN_SECONDS)),
        }
        grounder, progress = self._model.grounder, self._engine.progress
        look = self._verification.second_look(self._requests[0], grounder, progress)
        narrowed = scope.at(*sorted(paths))
        found = answers(self._engine, self._requests, self._searchers, narrowed, look)
        for answer in checked(found):
            self._warn_once(answer)
            for moment in answer.best(None, "time"):
                yield moment, answer.request.query

    def _may_go_on(self, moment: Candidate, recordings: Recordings) -> bool:
        """Whether it reaches the end of the footage, and the next file may still come.

        One that has lasted long is not waited for, as a car may be parked all day.
        """
        if moment.end - moment.start >= MARGIN_SECONDS / 2:
            return False
        last = moment.parts[-1]
        path, seconds = last.video.path, last.video.duration
        if last.end < seconds - _UNDER_WAY_SECONDS or recordings.after(path):
            return False
        waited = time.monotonic() - self._waiting.setdefault(path, time.monotonic())
        return waited < seconds + PATIENCE_SECONDS

    def _is_reported(self, moment: Candidate, query: str | None) -> bool:
        """A moment's ends and score may change as more of its recording is known."""
        for part in moment.parts:
            for known in self._state.reports.get(part.video.path, ()):
                spans = as_spans([(part.start, part.end), (known.start, known.end)])
                box = _place(moment, Part(part.video, known.start, known.end))
                is_other_thing = (
                    box and known.box and box_iou(*np.array([box, known.box])) < _SAME_THING
                )
                if known.query == query and are_alike(*spans) and not is_other_thing:
                    return True
        return False

    def _warn_once(self, answer: Answer) -> None:
        for note in answer.notes:
            if (note.is_warning or note.kind == "not") and note.worded() not in self._warned:
                self._warned.add(note.worded())
                warn(note.worded())


def _place(moment: Candidate, part: Part) -> Box | None:
    """Where a moment's own thing is in the middle of a span of one of its files."""
    if not (moment.is_of_one_thing and (track := moment.counted_from(part.video).track)):
        return None
    middle = (part.start + part.end) / 2
    return track.during(middle, middle).hull()


def _arrival(path: str) -> float:
    """When a file was last written or moved. A copy may keep the other of its two times."""
    return state.changed / 1e9 if (state := FileState.at(path)) else -math.inf


def _version(path: str) -> str:
    return f"{state.size} {state.modified}" if (state := FileState.at(path)) else ""
