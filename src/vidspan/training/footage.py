"""Training data from a user's own videos, with labels or with what is said in them."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidspan.core.errors import VideoError, VidspanError, excerpt, some_of, warn
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import Progress
from vidspan.datasets.example import Example
from vidspan.datasets.speech import speech_examples
from vidspan.encoders.source import Encoders, resolve
from vidspan.library import annotated
from vidspan.library.annotated import Case
from vidspan.library.extractor import Extractor
from vidspan.library.folders import VIDEO_SUFFIXES, files_in
from vidspan.library.listening import transcript_of
from vidspan.media.subtitles import subtitles_of
from vidspan.training.settings import FootageSettings
from vidspan.training.splits import Splits, labelled


class Footage:
    """All of it is in memory. Videos with the same content go by one name."""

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
            self.examples.append(replace(_fitted(example, video.duration), video=name))

    def video(self, example: Example) -> VideoFeatures:
        return self._videos[example.video]

    def query(self, example: Example) -> QueryFeatures:
        return self._queries[example.query]


def load_footage(settings: FootageSettings, progress: Progress) -> tuple[Footage, Splits]:
    """A video's queries all go to one split, so held-out scores are of unseen videos."""
    examples = _labels(settings)
    given = settings.videos or settings.features
    folder = Path(given or "")
    if not given and not all(Path(example.video).is_absolute() for example in examples):
        raise VidspanError("There are no videos. Add data.videos=FOLDER or data.features=FOLDER.")
    if examples:
        _held_out(examples, settings)  # refuses what it can before the slow work
    extractor = Extractor(
        Encoders.named(settings.encoder, settings.sound), settings.quality, progress
    )
    examples = examples or list(_spoken(folder, settings.transcriber, extractor))
    if not examples:
        raise VidspanError(
            f"{folder}: no video has subtitles or speech. Add subtitles, or for a transcript set "
            "data.transcriber=openai/whisper-base."
        )
    cases = annotated.cases(
        examples[: settings.limit],
        folder if given else None,
        extractor,
        is_video=not settings.features,
    )
    footage = Footage(extractor.encoders, cases)
    held = _held_out(footage.examples, settings)
    splits = {"train": [e for e in footage.examples if e.video not in held]}
    if held:
        splits["validation"] = [e for e in footage.examples if e.video in held]
    return footage, splits


def is_present(example: Example) -> bool:
    return example.windows is not None and len(example.windows) > 0


def _labels(settings: FootageSettings) -> list[Example]:
    examples = []
    for number, path in enumerate(map(Path, settings.labels), 1):
        own = labelled(path)
        if bare := [example.qid for example in own if example.windows is None]:
            raise VidspanError(f"{path}: there are no times for qid {some_of(bare)}. Give them.")
        is_only = len(settings.labels) == 1  # each file may number its queries from 0
        examples += own if is_only else [replace(e, qid=f"{number}-{e.qid}") for e in own]
    return examples


def _held_out(examples: list[Example], settings: FootageSettings) -> set[str]:
    videos = sorted({example.video for example in examples if is_present(example)})
    if not videos:
        raise VidspanError("data.labels: no query has a moment. Give some starts and ends.")
    if settings.hold_out and len(videos) < max(settings.fold + 1, 2):
        raise VidspanError(
            f"Only {some_of(videos)} has moments, so no video can be held out to check the model. "
            "Add videos, or train without that check with data.hold_out=none."
        )
    return set(videos[settings.fold :: settings.hold_out] if settings.hold_out else ())


def _fitted(example: Example, duration: float) -> Example:
    assert example.windows is not None
    if len(late := example.windows[example.windows[:, 0] >= duration]):
        raise VidspanError(
            f"{example.video}: it lasts {duration:.1f} s, but the label {excerpt(example.query)} "
            f"starts at {late[0, 0]:.1f} s. Correct the label; times are in seconds."
        )
    windows = np.minimum(example.windows, duration)
    return Example(example.qid, example.query, example.video, duration, windows)


def _spoken(folder: Path, transcriber: str | None, extractor: Extractor) -> Iterator[Example]:
    source, mute = None if transcriber is None else resolve(transcriber), []
    videos = files_in(folder, VIDEO_SUFFIXES)
    for path in extractor.progress.each("Reading speech", videos):
        name, examples = path.relative_to(folder).as_posix(), []
        try:
            if (lines := subtitles_of(path)) or source:
                duration = extractor.store.features(
                    path, extractor.encoder, extractor.quality
                ).duration
                if source and not lines:
                    lines = transcript_of(path, duration, source, extractor.store)
                examples = speech_examples(name, lines, duration)
        except VideoError as error:
            warn(f"Skipped {error}")
            continue
        yield from examples
        mute += [] if examples else [name]
    if 0 < len(mute) < len(videos):
        warn(f"{folder}: left out, for want of subtitles or speech: {some_of(mute)}.")
