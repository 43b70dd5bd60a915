"""A server's indexing jobs."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from vidspan.api.engine import Engine
from vidspan.api.request import optional_streams
from vidspan.api.serving.drafts import Drafts
from vidspan.api.serving.jobs import Job, Jobs
from vidspan.api.serving.video_registry import VideoRegistry
from vidspan.core.errors import VidspanError, warn
from vidspan.encoders.model_ref import DEFAULT_TRANSCRIBER, resolve
from vidspan.library.files.paths import catalogue_roots, find_videos
from vidspan.library.files.watching import Watch
from vidspan.library.folder_list import indexed_folders
from vidspan.library.labels import Labels
from vidspan.streams.spec import IndexOptions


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
        self._options, self._waiting = options, dict[object, Job]()
        self._watch: Watch | None = None
        self._watch_problem: list[str] = []
        self._gone: set[Path] = set()  # files that are yet to be looked for
        self.problems: dict[str, str] = {}  # by path, as of the latest look at each
        self.found: set[str] = set()  # the paths that scans saw, whether indexed yet or not

    def look_for_changes(self, paths: Sequence[str] | None = None) -> Job:
        """Indexes what is new or changed at these paths, or in all that is served."""
        return self._start("Indexing what is new", paths, lambda job: self._index(paths, job))

    def watch(self) -> None:
        """Indexes what is served, and again whenever it changes, until `close`."""
        paths = [path for path in self._served() if self._videos.within or Path(path).is_dir()]
        self._watch = watch = Watch(paths, self._engine.storage.store.home)

        def first(job: Job) -> str:
            watch.has_begun.wait()
            # Files that are merely new are not put off: clients wait for this job, and then search.
            return self._index(None, job, is_complete=lambda path: not watch.is_changing(path))

        def follow() -> None:
            try:
                for _ in islice(watch, 1, None):
                    work = partial(self._index, None, is_complete=watch.is_complete)
                    self._start("Indexing what has changed", None, work)
            except VidspanError as error:
                self._watch_problem = [str(error)]
                warn(str(error))

        watch.follow(follow)
        self._start("Indexing what is new", None, first)

    def all_problems(self) -> list[str]:
        return [*self._watch_problem, *self.problems.copy().values()]

    def close(self) -> None:
        if self._watch:
            self._watch.stop()

    def add(self, upload: Path) -> Job:
        self.found.add(path := os.path.realpath(upload))
        return self._start(f"Indexing {upload.name}", path, lambda job: self._index([path], job))

    def look_for(self, gone: Path) -> None:
        """Looks through the served folder of a file that has gone, as it may have been renamed."""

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
        if (key := repr((title, details))) not in waiting:
            waiting[key] = self._jobs.start(Job("index", title), work)
        self._waiting = waiting
        return waiting[key]

    def _served(self) -> Sequence[str]:
        """The given paths, or else the folders that were indexed and the files outside them."""
        if self._videos.within:
            return self._videos.within
        files = self._engine.scope(is_own=True).listing().files.values()
        folders = indexed_folders(self._engine.storage.store.home) | {str(self._videos.uploads)}
        # Earlier releases kept no list. A file that was named by itself is directly in its anchor.
        anchors = ((file.anchor.folder, Path(file.path).parents[1:]) for file in files)
        folders |= {anchor for anchor, above in anchors if Path(anchor) in above}
        return [*sorted(folders), *_outside(folders, (file.path for file in files))]

    def _index(
        self,
        paths: Sequence[str] | None,
        job: Job,
        options: IndexOptions | None = None,
        is_complete: Callable[[str], bool] = lambda path: True,
    ) -> str:
        """Returns a summary."""
        paths = self._served() if paths is None else paths
        roots = set(catalogue_roots(paths))
        try:
            videos = find_videos(list(filter(os.path.exists, paths)), lambda _: True)
            self.found = {*_outside(roots, self.found.copy()), *(video.path for video in videos)}
            put_off = {video.path for video in videos if not is_complete(video.path)}
            videos = [video for video in videos if video.path not in put_off]
            with self._drafts.during_indexing(job) as draft:
                how = options or self._options
                stats = self._engine.index(paths, videos, how, job, on_plan=draft)
        except VidspanError as error:
            self.problems[""] = str(error)
            raise
        self._labels.follow({video.content: str(video.path) for video in self._videos.present()})
        earlier = self.problems.copy()
        unseen = {*_outside(roots, earlier), *put_off} - {""}
        self.problems = {path: why for path, why in earlier.items() if path in unseen} | {
            video.path: why for video, why in stats.skipped.items()
        }
        counts = {"new": stats.encoded, "moved or copied": stats.recognised, "gone": stats.removed}
        counts |= {"skipped": len(stats.skipped), "indexed before": stats.unchanged}
        return (
            ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "No videos"
        )


def _outside(roots: set[str], paths: Iterable[str]) -> list[str]:
    return [path for path in paths if roots.isdisjoint((path, *map(str, Path(path).parents)))]
