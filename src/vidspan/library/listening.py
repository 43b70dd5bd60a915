"""A video's sound and speech, as streams of the store."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vidspan.core.features import FeatureSpec, VideoFeatures
from vidspan.core.progress import Report
from vidspan.core.spans import Floats, as_spans, between
from vidspan.encoders.source import Source
from vidspan.library.array_file import Arrays, Contents
from vidspan.library.store import FeatureStore

if TYPE_CHECKING:  # the first two import transformers
    from vidspan.encoders.sound import SoundEncoder
    from vidspan.encoders.speech import Transcriber
    from vidspan.media.subtitles import Line

_LONGEST_CLIP_SECONDS = 2.0  # sound changes where the picture does not


def sound_of(video: Path, duration: float, source: Source, store: FeatureStore) -> Contents:
    def make(report: Report) -> Arrays:
        return {"rows": _sound_encoder(source).encode(video, duration, report).astype(np.float16)}

    return _stream(video, duration, "sound", source, store, make)


def transcript_of(
    video: Path, duration: float, source: Source, store: FeatureStore
) -> "list[Line]":
    def make(report: Report) -> Arrays:
        return arrays_of(_transcriber(source).transcribe(video, duration, report))

    return lines_in(_stream(video, duration, "speech", source, store, make))


def stored_transcript(video: Path, store: FeatureStore) -> "list[Line]":
    """The latest that was made of this content, by any transcriber."""
    contents = store.latest(video, "speech")
    return lines_in(contents) if contents else []


def arrays_of(lines: "list[Line]") -> Arrays:
    texts = np.frombuffer(json.dumps([line.text for line in lines]).encode(), np.uint8)
    return {"spans": as_spans([line[:2] for line in lines]), "texts": texts}


def lines_in(contents: Contents) -> "list[Line]":
    from vidspan.media.subtitles import Line

    arrays = contents.arrays
    pairs = zip(arrays["spans"].tolist(), json.loads(arrays["texts"].tobytes()), strict=True)
    return [Line(start, end, text) for (start, end), text in pairs]


def with_sound(video: VideoFeatures, rows: Floats) -> VideoFeatures:
    """Long clips are divided, and each part gets the mean of the seconds that it touches."""
    lengths = np.diff(video.edges)
    parts = np.ceil(lengths / _LONGEST_CLIP_SECONDS).clip(min=1).astype(int)
    clips = np.repeat(np.arange(len(parts)), parts)
    ranks = np.arange(len(clips)) - np.searchsorted(clips, clips)
    edges = np.append(video.edges[clips] + lengths[clips] * ranks / parts[clips], video.duration)
    firsts = np.minimum(edges[:-1].round().astype(int), len(rows) - 1)
    stops = np.maximum(edges[1:].round().astype(int), firsts + 1)
    audio = [rows[a:b].mean(axis=0, dtype=np.float32) for a, b in zip(firsts, stops, strict=True)]
    times = np.where(parts[clips] > 1, between(edges).mean(axis=1), video.times[clips])
    embeddings = video.embeddings[clips]
    return replace(video, embeddings=embeddings, times=times, edges=edges, audio=np.array(audio))


def _stream(
    video: Path,
    duration: float,
    name: str,
    source: Source,
    store: FeatureStore,
    make: Callable[[Report], Arrays],
) -> Contents:
    spec = FeatureSpec(source.name, source.revision, f"{name}-1", "none")
    return store.stream(video, name, spec, duration, make).contents


@lru_cache(maxsize=1)
def _sound_encoder(source: Source) -> "SoundEncoder":
    from vidspan.encoders.sound import SoundEncoder

    return SoundEncoder(source)


@lru_cache(maxsize=1)
def _transcriber(source: Source) -> "Transcriber":
    from vidspan.encoders.speech import Transcriber

    return Transcriber(source)
