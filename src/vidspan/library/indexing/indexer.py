"""Brings the store and the catalogue up to date with some video files."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vidspan.core.errors import UnusableVideoError, VideoError, warn
from vidspan.core.files import FileState
from vidspan.core.progress import Progress
from vidspan.library import inventory, maintenance
from vidspan.library.catalogue.catalogue import FileEntry, Link, Listing, StreamEntry
from vidspan.library.files.drives import Anchors
from vidspan.library.files.fingerprint import file_state
from vidspan.library.files.paths import VideoPath
from vidspan.library.files.walking import is_in_a_bin
from vidspan.library.folder_list import add_folders
from vidspan.library.indexing.jobs import Job, JobResult
from vidspan.library.indexing.running import run_jobs
from vidspan.library.storage import LibraryStorage
from vidspan.library.store.video_folder import Version
from vidspan.media.chapters import earlier_chapters
from vidspan.streams.spec import StreamSpec

_SECONDS_BETWEEN_COMMITS = 1.0
OnSkip = Callable[[VideoPath, str], None]  # gets a video that cannot be used, and why
OnPlan = Callable[[Sequence[FileEntry]], None]  # gets the files that need work, before it begins


@dataclass
class IndexStats:
    encoded: int = 0
    unchanged: int = 0
    recognised: int = 0  # new to the catalogue or changed, but their features were stored
    removed: int = 0
    skipped: dict[VideoPath, str] = field(default_factory=dict)  # each with its reason
    notes: list[str] = field(default_factory=list)  # on sidecars and speech that were just read
    may_succeed_later: bool = False  # whether something failed for a cause that can pass


class _Plan(NamedTuple):
    job: Job
    video: VideoPath
    file: FileEntry  # as far as it is known before the job
    digests: dict[str, str]  # of the sidecars, by kind of linked stream


class Indexer:
    """One indexing pass. It writes the catalogue last, so the next pass recovers from a crash."""

    def __init__(
        self,
        storage: LibraryStorage,
        streams: Sequence[StreamSpec],
        on_skip: OnSkip = lambda video, problem: None,
    ) -> None:
        self._storage, self._on_skip = storage, on_skip
        self._streams = {stream: stream.file_names() for stream in streams}
        self._anchors, self._stats, self._deferred = Anchors(), IndexStats(), set[str]()
        self._superseded: set[str] = set()  # contents of files that have grown since
        self._files: list[FileEntry] = []  # these two are yet to be committed
        self._entries: dict[StreamEntry, Sequence[str]] = {}

    def run(
        self,
        videos: Sequence[VideoPath],
        roots: Collection[str],
        progress: Progress,
        ray: str | None = None,
        on_plan: OnPlan | None = None,
    ) -> IndexStats:
        """Indexes the videos, and drops the catalogue's deleted files at or under `roots`."""
        known = self._storage.catalogue.listing(roots)
        add_folders(self._storage.store.home, {v.root for v in videos if not v.is_named})
        plans = {plan.job.video: plan for video in videos if (plan := self._plan(video, known))}
        unlisted = known.files.keys() - {video.path for video in videos}
        if has_missing := bool(unlisted):
            old_copies = {p for p in unlisted if any(is_in_a_bin(p, root) for root in roots)}
            maintenance.remove_files(self._storage, old_copies)
            self._remove_deleted(known)
        if on_plan:
            on_plan([plan.file for plan in plans.values()])

        jobs, done_bytes, committed = [plan.job for plan in plans.values()], 0, time.monotonic()
        total = sum(plan.file.state.size for plan in plans.values())
        try:
            with (
                progress.for_batch(jobs).task(f"Indexing {len(jobs)} videos", total) as report,
                closing(run_jobs(self._storage.store, jobs, progress, ray)) as outcomes,
            ):
                for job, outcome in outcomes:
                    self._record(plans[job.video], outcome)
                    report(done_bytes := done_bytes + plans[job.video].file.state.size)
                    is_new = isinstance(outcome, JobResult) and outcome.was_encoded
                    if is_new or time.monotonic() - committed >= _SECONDS_BETWEEN_COMMITS:
                        self._commit()
                        committed = time.monotonic()
        finally:
            self._commit()
        if has_missing and self._stats.recognised:  # perhaps those of a renamed folder
            self._remove_deleted(self._storage.catalogue.listing(roots))
        if self._superseded:
            with self._storage.store.writing():
                maintenance.remove_unused(self._storage, self._superseded)
        for problem in self._deferred:
            self._stats.may_succeed_later = True
            warn(f"{problem} The rest is indexed; run this again to add what is missing.")
        return self._stats

    def _remove_deleted(self, known: Listing) -> None:
        maintenance.remove_files(self._storage, deleted := inventory.deleted_in(known))
        self._stats.removed += sum(not known.files[path].problem for path in deleted)

    def _plan(self, video: VideoPath, known: Listing) -> _Plan | None:
        """Returns None for a file that is unusable or up to date."""
        path = Path(video.path)
        try:
            state = file_state(path)
        except VideoError as error:
            self._skip(video, str(error))
            return None
        anchor, old = self._anchors.of(video.path, video.root), known.files.get(video.path)
        is_same = old is not None and old.has_settled and old.state == state
        file = old if old and is_same else FileEntry(video.path, state, state.has_settled, anchor)
        if old and not is_same:  # its links still hold if only its times changed
            file = file._replace(content=old.content, links=old.links)
        if file.anchor != anchor and not file.anchor.is_in_place:  # a new device number
            self._files.append(file := file._replace(anchor=anchor))
        if file.problem:
            self._skip(video, file.problem)
            return None

        streams, digests, is_same = [], {}, is_same and _has_own_time(file, known)
        for stream, names in self._streams.items():
            bound, digest = stream.for_path(path)
            streams.append(bound)
            if not names:
                digests[stream.kind], link = digest, file.links.get(stream.kind)
                is_same &= link is not None and link.digest.startswith(digest)
                names = [link.name] if link and link.name else []
            is_same = is_same and (not names or self._is_intact(known.first_of(file, names)))
        self._stats.unchanged += is_same
        if is_same:
            self._note_caveat(file)
            return None
        job = Job(path, streams, earlier=_version_of(old, known) if old else None)
        return _Plan(job, video, file, digests)

    def _is_intact(self, entry: StreamEntry | None) -> bool:
        """Checks a stream file without reading it. If it was modified, a job reads it."""
        if entry is None or entry.state is None:
            return False
        return FileState.at(self._storage.store.file_of(entry.content, entry.name)) == entry.state

    def _record(self, plan: _Plan, result: JobResult | VideoError) -> None:
        if isinstance(result, VideoError):
            self._skip(plan.video, str(result))
            if isinstance(result, UnusableVideoError):
                self._files.append(FileEntry(*plan.file[:4], problem=str(result)))
            else:
                self._stats.may_succeed_later = True
            return
        is_same = result.content == plan.file.content
        links = dict(plan.file.links) if is_same else {}
        for kind, digest in plan.digests.items():
            if (old := links.pop(kind, None)) and old.digest.startswith(digest):
                digest = old.digest
            if kind not in result.deferred:
                links[kind] = Link(digest, result.names.get(kind, ""), result.notes[kind])
                self._stats.notes += result.notes[kind]
        file = plan.file._replace(content=result.content, links=links, recording=result.recording)
        if result.state.size != file.state.size:  # it grew while it waited for its turn
            file = file._replace(state=result.state, has_settled=False)
        self._files.append(file)
        self._note_caveat(file)
        if result.superseded:
            self._superseded.add(result.superseded)
        self._entries |= result.entries
        self._deferred.update(result.deferred.values())
        self._stats.encoded += result.was_encoded
        self._stats.unchanged += is_same and not result.was_encoded
        self._stats.recognised += not (is_same or result.was_encoded)

    def _note_caveat(self, file: FileEntry) -> None:
        if file.recording and file.recording.caveat:
            self._stats.notes.append(f"{file.path}: {file.recording.caveat}")

    def _skip(self, video: VideoPath, problem: str) -> None:
        self._stats.skipped[video] = video.with_its_name(problem)
        self._on_skip(video, self._stats.skipped[video])

    def _commit(self) -> None:
        files, entries, self._files, self._entries = self._files, self._entries, [], {}
        self._storage.catalogue.record(files, entries)


def _has_own_time(file: FileEntry, known: Listing) -> bool:
    """False if it is unread, or a chapter that was read without those before it."""
    if file.recording is None or file.recording.pixels is None:
        return False
    earlier = (known.files.get(str(path)) for path in earlier_chapters(Path(file.path)))
    times = {one.recording.started for one in earlier if one and one.recording}
    return file.recording.started not in times - {""}


def _version_of(file: FileEntry, known: Listing) -> Version | None:
    durations = [entry.seconds for entry in known.streams.get(file.content, {}).values()]
    return Version(file.content, file.state.size, min(durations)) if durations else None
