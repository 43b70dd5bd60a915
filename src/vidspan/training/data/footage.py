"""Training data from a user's videos, with labels or with their speech as queries."""

import zlib
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from vidspan.core.errors import VideoError, VidspanError, excerpt, some_of, warn
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.core.progress import Progress
from vidspan.datasets.example import Example
from vidspan.encoders.model_ref import Encoders, resolve
from vidspan.library.extraction import annotated
from vidspan.library.extraction.annotated import Case
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.files.folders import files_in
from vidspan.library.labelled_videos import with_fingerprints, with_their_videos
from vidspan.media.subtitles.reader import subtitles_of
from vidspan.streams.frames.stream import FrameStream, unpack_frames
from vidspan.streams.lines import unpack_lines
from vidspan.streams.speech.transcript import Transcript
from vidspan.training.data.base import is_present, scene_of
from vidspan.training.data.speech import speech_examples
from vidspan.training.data.splits import read_labelled
from vidspan.training.settings import FootageSettings


class Footage:
    """The examples' features, in memory. Videos with identical content share one name."""

    def __init__(self, encoders: Encoders, cases: Iterable[Case]) -> None:
        self.encoders, self.examples = encoders, list[Example]()
        self._videos: dict[str, VideoFeatures] = {}
        self._queries: dict[str, QueryFeatures] = {}
        names: dict[str, str] = {}
        by_content: dict[tuple[int, ...], str] = {}
        for example, video, query in cases:
            if example.video not in names:
                content = tuple(zlib.crc32(a.tobytes()) for a in (video.embeddings, video.edges))
                names[example.video] = by_content.setdefault(content, example.video)
            self._videos.setdefault(name := names[example.video], video)
            self._queries[example.query] = query
            self.examples.append(replace(clip_windows(example, video.duration), video=name))

    def video(self, example: Example) -> VideoFeatures:
        return self._videos[example.video]

    def query(self, example: Example) -> QueryFeatures:
        return self._queries[example.query]


def load_footage(
    settings: FootageSettings, progress: Progress, without_scenes: Container[str] = ()
) -> Footage:
    """Extracts the features of the labelled videos."""
    examples = [e for e in read_labels(settings, progress) if scene_of(e) not in without_scenes]
    given = settings.videos or settings.features
    folder = Path(given or "")
    if not given and not all(Path(example.video).is_absolute() for example in examples):
        raise VidspanError("There are no videos. Add data.videos=FOLDER or data.features=FOLDER.")
    if examples:
        held_out(examples, settings)  # fails early, before the slow work
    encoders = Encoders.named(settings.encoder, settings.sound)
    extractor = Extractor(encoders, settings.quality, progress)
    examples = examples or list(_from_speech(folder, settings.transcriber, extractor))
    if not examples:
        raise VidspanError(
            f"{folder}: no video has subtitles or speech. Add subtitles, or for a transcript set "
            "data.transcriber=openai/whisper-base."
        )
    examples, root = examples[: settings.limit], folder if given else None
    if settings.complete:
        examples = [replace(example, is_complete=True) for example in examples]
    if not settings.features:
        examples = with_fingerprints(examples, root, progress)
    cases = annotated.cases(examples, root, extractor, is_video=not settings.features)
    return Footage(extractor.encoders, cases)


def read_labels(settings: FootageSettings, progress: Progress) -> list[Example]:
    examples = []
    for number, path in enumerate(map(Path, settings.labels), 1):
        read = read_labelled(path)
        if untimed := [e.qid for e in read if e.windows is None and e.rejected is None]:
            raise VidspanError(f"{path}: there are no times for qid {some_of(untimed)}. Give them.")
        is_only = len(settings.labels) == 1  # each file may number its queries from 0
        examples += read if is_only else [replace(e, qid=f"{number}-{e.qid}") for e in read]
    if settings.features:  # which do not say what they were made from
        return examples
    return with_their_videos(examples, Path(settings.videos) if settings.videos else None, progress)


def held_out(examples: list[Example], settings: FootageSettings) -> list[Example]:
    """Those of every nth video, so that held-out scores are of unseen videos."""
    videos = sorted({example.video for example in examples if is_present(example)})
    if not videos:
        raise VidspanError("data.labels: no query has a moment. Give some starts and ends.")
    if settings.hold_out and len(videos) < max(settings.fold + 1, 2):
        raise VidspanError(
            f"Only {some_of(videos)} has moments, so no video can be held out to check the model. "
            "Add videos, or train without that check with data.hold_out=none."
        )
    held = set(videos[settings.fold :: settings.hold_out] if settings.hold_out else ())
    return [example for example in examples if example.video in held]


def dealt(examples: list[Example], count: int) -> list[list[Example]]:
    """Deals them into folds by video, or those of one video by sentence. One fold is of no use."""
    present = list(filter(is_present, examples))
    group = attrgetter("video" if len({example.video for example in present}) > 1 else "query")
    groups = sorted(set(map(group, present)))
    folds = [set(groups[first::count]) for first in range(min(count, len(groups)))]
    return [[e for e in examples if group(e) in fold] for fold in folds] if folds[1:] else []


def clip_windows(example: Example, duration: float) -> Example:
    if example.windows is None:  # it has only rejections
        return example
    if len(late := example.windows[example.windows[:, 0] >= duration]):
        raise VidspanError(
            f"{example.video}: it lasts {duration:.1f} s, but the label {excerpt(example.query)} "
            f"starts at {late[0, 0]:.1f} s. Correct the label; times are in seconds."
        )
    windows = np.minimum(example.windows, duration)
    clipped = Example(example.qid, example.query, example.video, duration, windows)
    kept = ("scene", "kind", "near_miss", "content", "rejected", "is_complete")
    return replace(clipped, **{name: getattr(example, name) for name in kept})


def _from_speech(folder: Path, transcriber: str | None, extractor: Extractor) -> Iterator[Example]:
    model, silent = None if transcriber is None else resolve(transcriber), []
    options = replace(extractor.options, transcriber=model)
    videos = files_in(folder, VIDEO_SUFFIXES)
    for path in extractor.progress.each("Reading speech", videos):
        name, examples = path.relative_to(folder).as_posix(), []
        try:
            if (lines := subtitles_of(path)) or model:
                wanted = [FrameStream(options), *([] if lines else [Transcript(options)])]
                ((_, streams),) = extractor.load([path], streams=wanted)
                if isinstance(streams, VideoError):
                    raise streams
                lines = lines or unpack_lines(streams.get(Transcript.kind))
                duration = unpack_frames(streams[FrameStream.kind]).duration
                examples = speech_examples(name, lines, duration)
        except VideoError as error:
            warn(f"Skipped {error}")
            continue
        yield from examples
        silent += [] if examples else [name]
    if 0 < len(silent) < len(videos):
        warn(f"{folder}: skipped videos without subtitles or speech: {some_of(silent)}.")
