"""All that indexing does with one video. It needs only the store, so any machine can do it."""

from dataclasses import dataclass, field
from pathlib import Path

from vidspan.core.quality import Quality
from vidspan.encoders import encoder as encoding
from vidspan.encoders.source import Encoders, Source
from vidspan.library.catalogue import Stream
from vidspan.library.fingerprint import State
from vidspan.library.listening import lines_in, sound_of
from vidspan.library.store import FeatureStore, Stored
from vidspan.media.container import probe_duration
from vidspan.media.frames import FrameReader


@dataclass(frozen=True)
class Job:
    video: Path
    encoders: Encoders | None  # None leaves out the picture
    quality: Quality | None = None
    sidecars: list[Path] | None = None  # None leaves out what is said
    transcriber: Source | None = None


@dataclass
class Done:
    content: str
    streams: dict[Stream, list[str]] = field(default_factory=dict)  # each with its lines
    lines: str = ""  # the name of their stream
    was_encoded: bool = False
    speech_problem: str = ""  # why its lines are still to be indexed


def do(store: FeatureStore, job: Job) -> Done:
    video = job.video
    done, duration = Done(store.content_of(video)), None
    if job.encoders:
        picture = store.picture(video, encoding.encoder_for(job.encoders.picture), job.quality)
        duration = float(picture.contents.arrays["edges"][-1])
        done.streams[_stream(picture, duration)], done.was_encoded = [], picture.is_new
        if job.encoders.sound:
            sound_of(video, duration, job.encoders.sound, store)
    if job.sidecars is not None:
        from vidspan.encoders.meaning import UnavailableError
        from vidspan.library.lines import lines_of  # the readers of subtitles are slow to import

        duration = duration or probe_duration(video) or _decoded_duration(video)
        try:
            if lines := lines_of(video, job.sidecars, duration, job.transcriber, store):
                said = [line.text for line in lines_in(lines.contents)]
                done.streams[_stream(lines, duration)], done.lines = said, lines.file.name
        except UnavailableError as error:
            if not job.encoders:
                raise
            done.speech_problem = str(error)  # which must not hold up the pictures
    return done


def _stream(stored: Stored, seconds: float) -> Stream:
    file, contents = stored.file, stored.contents
    rows = len(contents.arrays["embeddings"])
    return Stream(file.parent.name, file.name, State.at(file), seconds, rows, contents.damage)


def _decoded_duration(video: Path) -> float:
    reader = FrameReader(video)
    for _ in reader:
        pass
    return reader.duration
