"""Bringing the catalogue and the store up to date with some files."""

import hashlib
import json
import time
from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from vidspan.core.errors import UnusableVideoError, VideoError, warn
from vidspan.core.progress import Progress
from vidspan.core.quality import Quality
from vidspan.encoders import meaning
from vidspan.encoders.source import Encoders, Source
from vidspan.library import drives, inventory, several, upkeep
from vidspan.library.catalogue import File, Listing, Stream
from vidspan.library.fingerprint import State, file_state
from vidspan.library.holdings import Holdings
from vidspan.library.jobs import Done, Job, do
from vidspan.library.places import Place
from vidspan.library.store import picture_names
from vidspan.media.sidecars import Sidecars

_SECONDS_BETWEEN_COMMITS = 1.0
_DIGITS = 16  # of a digest


@dataclass(frozen=True)
class Wanted:
    encoders: Encoders | None  # None leaves out the picture
    quality: Quality | None = None
    speech: bool = False
    transcriber: Source | None = None


@dataclass
class Tally:
    encoded: int = 0
    unchanged: int = 0
    recognised: int = 0  # new to the catalogue or changed, but their features were stored
    removed: int = 0
    skipped: dict[Place, str] = field(default_factory=dict)  # each with its reason


class Indexing:
    """One pass. The catalogue is written last, and what a crash leaves out of it is soon found."""

    def __init__(
        self,
        holdings: Holdings,
        wanted: Wanted,
        progress: Progress,
        on_skip: Callable[[str], None] = lambda problem: None,
    ) -> None:
        self._holdings, self._wanted, self._on_skip = holdings, wanted, on_skip
        self._store, self._catalogue = holdings.store.reporting_to(progress), holdings.catalogue
        self._names = wanted.encoders and picture_names(wanted.encoders.picture, wanted.quality)
        self._anchors, self._sidecars, self._tally = drives.Anchors(), Sidecars(), Tally()
        self._files: list[File] = []  # these two are yet to be recorded
        self._streams: dict[Stream, Sequence[str]] = {}
        self._speech_problem = ""

    def run(self, places: Sequence[Place], roots: Collection[str], ray: str | None = None) -> Tally:
        known = self._catalogue.listing(roots)
        plans = {plan[0].video: plan for place in places if (plan := self._plan(place, known))}
        self._remove_deleted(known, {place.path for place in places})
        jobs, done_bytes, committed = [plan[0] for plan in plans.values()], 0, time.monotonic()
        total = sum(file.state.size for *_, file in plans.values())
        progress = self._store.progress.for_several(jobs)
        try:
            with (
                progress.task(f"Indexing {len(jobs)} videos", total) as report,
                closing(self._do(jobs, ray)) as outcomes,
            ):
                for job, outcome in outcomes:
                    _, place, file = plans[job.video]
                    self._take(job, place, file, outcome)
                    report(done_bytes := done_bytes + file.state.size)
                    is_new = isinstance(outcome, Done) and outcome.was_encoded
                    if is_new or time.monotonic() - committed >= _SECONDS_BETWEEN_COMMITS:
                        self._commit()
                        committed = time.monotonic()
        finally:
            self._commit()
        if self._speech_problem:
            warn(f"Subtitles are not indexed yet. {self._speech_problem}")
        return self._tally

    def _plan(self, place: Place, known: Listing) -> tuple[Job, Place, File] | None:
        """A job for a file that needs one, and its entry as far as that is known."""
        wanted, video = self._wanted, Path(place.path)
        try:
            state = file_state(video)
        except VideoError as error:
            self._skip(place, str(error))
            return None
        anchor, old = self._anchors.of(place.path, place.root), known.files.get(place.path)
        is_same = old is not None and old.has_settled and old.state == state
        file = old if old and is_same else File(place.path, state, state.has_settled, anchor)
        if old and not is_same:  # if only its times changed, what is known of its speech holds
            file = file._replace(
                content=old.content, speech_state=old.speech_state, lines=old.lines
            )
        if file.anchor != anchor and not file.anchor.is_in_place:  # its drive has a new number
            self._files.append(file := file._replace(anchor=anchor))
        if file.problem:
            self._skip(place, file.problem)
            return None

        sidecars = self._sidecars.of(video) if wanted.speech else None
        speech_state = self._speech_state(file, sidecars)
        has_lines = not file.lines or self._is_whole(known.first_of(file, [file.lines]))
        has_speech = sidecars is None or (speech_state == file.speech_state and has_lines)
        has_picture = not self._names or self._is_whole(known.first_of(file, self._names))
        if is_same and has_speech and has_picture:
            self._tally.unchanged += 1
            return None
        job = Job(video, wanted.encoders, wanted.quality, sidecars, wanted.transcriber)
        return job, place, file._replace(speech_state=speech_state)

    def _speech_state(self, file: File, sidecars: list[Path] | None) -> str:
        """A digest of the sidecars, and after it of the transcriber if one was ever asked for."""
        if sidecars is None:
            return file.speech_state
        read = _digest(meaning.SOURCE.revision, [(own.name, State.at(own)) for own in sidecars])
        transcriber = self._wanted.transcriber
        heard = _digest(transcriber.name, transcriber.revision) if transcriber else ""
        return (
            read + heard if heard or not file.speech_state.startswith(read) else file.speech_state
        )

    def _is_whole(self, stream: Stream | None) -> bool:
        """Without reading it. One that was touched since is read in full by a job."""
        if stream is None or stream.state is None:
            return False
        return State.at(self._store.file_of(stream.content, stream.name)) == stream.state

    def _remove_deleted(self, known: Listing, seen: set[str]) -> None:
        if known.files.keys() - seen:
            upkeep.remove_files(self._holdings, gone := inventory.deleted_in(known))
            self._tally.removed = sum(not known.files[path].problem for path in gone)

    def _do(self, jobs: list[Job], ray: str | None) -> Generator[tuple[Job, Done | VideoError]]:
        if ray is not None and jobs:
            from vidspan.library.cluster import on_cluster

            yield from on_cluster(ray, jobs, self._store)
        else:
            with closing(several.each(do, jobs, self._store)) as outcomes:
                yield from zip(jobs, outcomes, strict=True)

    def _take(self, job: Job, place: Place, file: File, outcome: Done | VideoError) -> None:
        if isinstance(outcome, VideoError):
            self._skip(place, str(outcome))
            if isinstance(outcome, UnusableVideoError):
                self._files.append(File(*file[:4], problem=str(outcome)))
            return
        is_same = outcome.content == file.content
        if job.sidecars is not None:
            file = file._replace(lines=outcome.lines)
        if not (is_same or job.transcriber):  # any transcript was of other content
            file = file._replace(speech_state=file.speech_state[:_DIGITS])
        if outcome.speech_problem or (job.sidecars is None and not is_same):
            file = file._replace(speech_state="", lines="")
        self._speech_problem = outcome.speech_problem or self._speech_problem
        self._files.append(file._replace(content=outcome.content))
        self._streams |= outcome.streams
        self._tally.encoded += outcome.was_encoded
        self._tally.unchanged += is_same and not outcome.was_encoded
        self._tally.recognised += not (is_same or outcome.was_encoded)

    def _skip(self, place: Place, problem: str) -> None:
        self._tally.skipped[place] = place.name + problem.removeprefix(place.path)
        self._on_skip(self._tally.skipped[place])

    def _commit(self) -> None:
        files, streams, self._files, self._streams = self._files, self._streams, [], {}
        self._catalogue.record(files, streams)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:_DIGITS]
