"""Encodes one video's streams. A job needs only the store, so any machine can run it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vidspan.core.errors import ModelUnavailableError, VideoError
from vidspan.core.files import FileState
from vidspan.core.progress import SILENT, Progress
from vidspan.core.recording import Recording
from vidspan.library.catalogue.catalogue import StreamEntry
from vidspan.library.store.feature_store import FeatureStore
from vidspan.library.store.video_folder import Version, VideoFolder
from vidspan.media.recording import read_recording
from vidspan.streams.spec import StreamSpec

_UNKNOWN = Recording(pixels=0)  # of a video that will not open


class Job(NamedTuple):
    video: Path
    streams: Sequence[StreamSpec]  # the first is required; the others may wait for their models
    earlier: Version | None = None  # what the file held before, which it may still start with
    reads_tags: bool = True  # which only a catalogue keeps


@dataclass
class JobResult:
    content: str
    state: FileState  # of the video, when it had that content
    superseded: str | None = None  # the earlier content, if the file has only grown since
    recording: Recording = _UNKNOWN
    was_encoded: bool = False  # whether the first stream is new
    entries: dict[StreamEntry, list[str]] = field(default_factory=dict)  # each with its texts
    names: dict[str, str] = field(default_factory=dict)  # of each kind of stream's file
    deferred: dict[str, str] = field(default_factory=dict)  # why a kind is still to be encoded
    notes: dict[str, list[str]] = field(default_factory=dict)  # for the user, by kind


def run_job(store: FeatureStore, job: Job, progress: Progress = SILENT) -> JobResult:
    video = VideoFolder(store, job.video, progress, job.earlier)
    video.expect(job.streams)
    result = JobResult(video.content, video.state)
    if video.grew_from:
        result.superseded = video.grew_from.content
    for number, wanted in enumerate(job.streams):
        video.notes = result.notes[wanted.kind] = []
        try:
            if (stream := wanted.resolve(video)) is None:
                continue
            data = video.read_or_encode(stream)
        except ModelUnavailableError as error:
            if not number:
                raise
            result.deferred[wanted.kind] = str(error)
            continue
        result.names[stream.kind] = name = stream.file_name
        result.was_encoded |= not number and name in video.encoded
        state = FileState.at(store.file_of(video.content, name))
        rows, linked = len(data.arrays.get("embeddings", ())), not stream.file_names()
        entry = StreamEntry(video.content, name, state, video.duration, rows, data.damage, linked)
        result.entries[entry] = stream.texts(data)
    if job.reads_tags:
        with suppress(VideoError):  # stored features are searched even if the video will not open
            result.recording = read_recording(job.video)
    return result
