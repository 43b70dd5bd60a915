"""A server's indexing jobs."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from vidspan.api.engine import Engine, warn_of_skip
from vidspan.api.notes import links_passed_over, warn_of
from vidspan.api.request import optional_streams
from vidspan.api.watching import Watcher
from vidspan.core.boundary import Boundary
from vidspan.core.errors import warn
from vidspan.core.progress import Progress
from vidspan.encoders.model_ref import DEFAULT_TRANSCRIBER, resolve
from vidspan.library.files.paths import catalogue_roots, outside
from vidspan.library.files.scanning import scan
from vidspan.library.files.watching import Snapshot
from vidspan.library.folder_list import given_paths
from vidspan.library.indexing.indexer import IndexStats, OnSkip
from vidspan.library.labels import Labels
from vidspan.streams.spec import IndexOptions
from vidspan.web.state.drafts import Drafts
from vidspan.web.state.jobs import Job, Jobs
from vidspan.web.state.video_registry import VideoRegistry


class Indexing:
    def __init__(
        self,
        engine: Engine,
        videos: VideoRegistry,
        labels: Labels,
        jobs: Jobs,
        drafts: Drafts,
        options: IndexOptions,
    ) -> None:
        self._drafts = drafts
        self._engine, self._videos, self._labels, self._jobs = engine, videos, labels, jobs
        self._options, self._waiting = options, dict[str, Job]()
        self._watcher: Watcher | None = None
        self._in_hand = set[str]()  # the files of the running job
        self._gone: set[Path] = set()  # files that are yet to be looked for
        self.found: set[str] = set()  # the paths that scans saw, whether indexed yet or not

    def look_for_changes(self, paths: Sequence[str] | None = None) -> Job:
        """Indexes what is new or changed at these paths, or in all that is served."""
        return self._start("Indexing what is new", paths, lambda job: self._index(paths, job))

    def watch(self) -> None:
        """Indexes what is served, and again whenever it changes, until `close`."""
        paths = self._served()
        boundary = Boundary.around(paths)
        options = replace(self._options, boundary=boundary)
        watcher = Watcher(self._engine, paths, partial(self._run, paths, options), boundary)

        def work(job: Job) -> str:
            return _summary(watcher.index_once(job)[1])

        # It is listed from now on, as clients wait for it before they search.
        first = [self._start("Indexing what is new", "watched", work)]

        def run_pass() -> None:
            job = first.pop() if first else self._start("Indexing what has changed", None, work)
            job.ended.wait()

        self._watcher = watcher
        watcher.start(run_pass)

    def close(self) -> None:
        """Ends the watching, and all jobs."""
        if self._watcher:
            self._watcher.stop()
        self._jobs.stop()
        if self._watcher:
            self._watcher.join()

    def add(self, upload: Path) -> Job:
        self.found.add(path := os.path.realpath(upload))
        return self._start(f"Indexing {upload.name}", path, lambda job: self._index([path], job))

    @contextmanager
    def without(self, path: str) -> Iterator[None]:
        """Ends the work on a file that is about to be deleted, and then takes up the rest."""
        running = [job for job in self._jobs.unfinished("index") if job.status == "running"]
        ended = running if path in self._in_hand else []
        others = self._in_hand - {path}
        ended += [job for key, job in self._waiting.items() if ascii(path) in key]
        for job in ended:
            self._jobs.cancel(job)
        for job in ended:
            job.ended.wait()
        yield
        self.found.discard(path)
        if others and any(job in running for job in ended):
            self.look_for_changes()

    def on_disk(self) -> list[str]:
        served = self._served()
        return [video.path for video in scan(served, Boundary.around(served)).videos]

    def look_for(self, gone: Path) -> None:
        """Looks through the served folder of a file that has gone, as it may have been renamed."""
        if self._watcher and self._watcher.covers(str(gone)):
            self._watcher.wake()
            return

        def work(job: Job) -> str:
            files, self._gone = self._gone, set()
            places = {str(place) for file in list(files) for place in (file, *file.parents)}
            paths = [
                path for path in self._served() if not places.isdisjoint(catalogue_roots([path]))
            ]
            return self._index(paths, job)

        self._gone.add(gone)
        self._start("Looking for videos that have moved", None, work)

    def add_streams(
        self, paths: Sequence[str] | None, *, transcribe: bool, read_text: bool, listen: bool
    ) -> Job:
        def work(job: Job) -> str:
            requested = self._options.requested | optional_streams(
                read_text=read_text, listen=listen
            )
            transcriber = resolve(DEFAULT_TRANSCRIBER) if transcribe else None
            return self._index(
                paths, job, replace(self._options, requested=requested, transcriber=transcriber)
            )

        asked = {
            "Transcribing": transcribe,
            "Reading the text in": read_text,
            "Listening to": listen,
        }
        verb = next((verb for verb, is_asked in asked.items() if is_asked), "Indexing")
        title = f"{verb} {Path(paths[0]).name if paths else 'all videos'}"
        return self._start(title, (paths, asked), work)

    def _start(self, title: str, details: object, work: Callable[[Job], str]) -> Job:
        """Starts a job, unless one with the same title and details is still waiting."""
        waiting = {k: job for k, job in self._waiting.copy().items() if job.status == "waiting"}
        if (key := ascii((title, details))) not in waiting:
            waiting[key] = self._jobs.start(Job("index", title), work)
        self._waiting = waiting
        return waiting[key]

    def _served(self) -> Sequence[str]:
        """The given paths, or else the folders that were indexed and the files outside them."""
        if self._videos.within:
            return self._videos.within
        listing = self._engine.scope(is_own=True).listing()
        uploads = os.path.realpath(self._videos.uploads)
        return [uploads, *outside([uploads], given_paths(self._engine.storage.store.home, listing))]

    def _index(
        self, paths: Sequence[str] | None, job: Job, options: IndexOptions | None = None
    ) -> str:
        """Indexes these paths as they are now, or all that is served, and returns a summary."""
        served = self._served()
        boundary = Boundary.around(served)
        found = scan(served if paths is None else paths, boundary)
        warn_of(found.problems)
        if found.links_out:
            warn(links_passed_over(found.links_out))
        options = replace(options or self._options, boundary=boundary)
        snapshot = Snapshot(found, changing=frozenset())
        return _summary(
            self._run(served if paths is None else paths, options, snapshot, job, warn_of_skip)
        )

    def _run(
        self,
        paths: Sequence[str],
        options: IndexOptions,
        snapshot: Snapshot,
        progress: Progress,
        on_skip: OnSkip,
    ) -> IndexStats:
        roots = catalogue_roots(paths)
        self.found = {*outside(roots, self.found.copy()), *(v.path for v in snapshot.scan.videos)}
        self._in_hand = {video.path for video in snapshot.complete}
        with self._drafts.during_indexing(progress) as draft:
            stats = self._engine.index(
                paths, snapshot.complete, options, progress, on_plan=draft, on_skip=on_skip
            )
        self._labels.follow({video.content: str(video.path) for video in self._videos.present()})
        return stats


def _summary(stats: IndexStats) -> str:
    counts = {
        "new": stats.encoded,
        "moved or copied": stats.recognised,
        "gone": stats.removed,
        "skipped": len(stats.skipped),
        "indexed before": stats.unchanged,
    }
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "No videos"
