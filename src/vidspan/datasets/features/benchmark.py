"""Loading a benchmark's precomputed features, for both training and prediction."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.features import QueryFeatures, Tokens, VideoFeatures, l2_normalise
from vidspan.core.progress import SILENT, Progress
from vidspan.core.spans import Floats, between
from vidspan.datasets.example import Example, QueryId
from vidspan.datasets.features.arrays import align_rows, clip_counts_agree, fit_rows, read_rows
from vidspan.datasets.features.glove import glove_tokens
from vidspan.datasets.features.layouts import GLOVE_SUFFIXES, Layout, file_for, is_per_query
from vidspan.encoders.model_ref import resolve

_Read = TypeVar("_Read")
_MAX_LENGTH_DIFFERENCE = 0.1  # between a video's sources, as a share of the longest
_MAX_FAULTS_SHOWN = 6
_TOO_LONG_FACTOR = 2.0  # times the longest training video
_NO_TEXT = Tokens((), np.zeros((1, 1), np.float32))


class BenchmarkFeatures:
    def __init__(
        self,
        layout: Layout,
        root: Path,
        examples: Sequence[Example],
        progress: Progress = SILENT,
        cache_bytes: float = 2 * 2**30,
        longest: float | None = None,
    ) -> None:
        """Caches up to `cache_bytes` of features in memory. The rest are read each time.

        A video that is far longer than `longest` is not averaged down to the layout's `max_clips`.
        """
        if not root.is_dir():
            raise VidspanError(f"{root}: no such folder. Give the folder of the features.")
        self._layout, self._root, self._progress = layout, root, progress
        self._videos: dict[str, VideoFeatures] = {}
        self._token_files: dict[tuple[QueryId, str], Tokens] = {}
        self._cache_bytes, self._longest = cache_bytes, longest
        self.text_source = layout.text  # with its revision, if it is a model on the hub
        self._sentences = self._encode_text(list(dict.fromkeys(e.query for e in examples)))

    def video(self, example: Example) -> VideoFeatures:
        if cached := self._videos.get(example.video):
            return cached
        images = self._concatenate(example, self._layout.video)
        audio = self._concatenate(example, self._layout.audio) if self._layout.audio else None
        duration = example.duration or float(len(images))  # rated clips may have no times
        max_clips = len(images) if is_too_long(duration, self._longest) else self._layout.max_clips
        video = fitted(images, audio, duration, max_clips, endpoints=self._layout.endpoints)
        size = video.embeddings.nbytes + (0 if video.audio is None else video.audio.nbytes)
        if self._reserve(size):
            self._videos[example.video] = video
        return video

    def query(self, example: Example) -> QueryFeatures:
        if self._layout.text is None:
            return QueryFeatures(tokens=_NO_TEXT)
        key = example.qid, example.video
        tokens = self._sentences.get(example.query) or self._token_files.get(key)
        if tokens is None:
            rows = read_rows(file_for(example, self._layout.text, self._root))
            tokens = Tokens((), l2_normalise(rows) if self._layout.normalise else rows)
            if self._reserve(rows.nbytes):
                self._token_files[key] = tokens
        limit = self._layout.max_tokens
        return QueryFeatures(tokens=Tokens(tokens.words[:limit], tokens.vectors[:limit]))

    def faults(self, examples: Sequence[Example]) -> list[tuple[str, str]]:
        """Reads every file, and returns (video, cause) for each problem. A video may recur."""
        faults: list[tuple[str, str]] = []
        dims: dict[str, list[tuple[Example, int]]] = {}

        def attempt(example: Example, read: Callable[..., _Read], *args: str) -> _Read | None:
            try:
                return read(example, *args)
            except VidspanError as error:
                faults.append((example.video, str(error)))
                return None

        seen = set()
        for example in self._progress.each("Checking features", examples):
            if query := attempt(example, self.query):
                dims.setdefault("text", []).append((example, query.tokens.vectors.shape[1]))
            if example.video in seen:
                continue
            seen.add(example.video)
            if example.duration is None and example.ratings is None:
                faults.append((example.video, f"{excerpt(example.video)} has no duration."))
            elif video := attempt(example, self.video):
                for kind, rows in (("video", video.embeddings), ("audio", video.audio)):
                    if rows is not None:
                        dims.setdefault(kind, []).append((example, rows.shape[1]))
            else:  # the first fault may hide others
                for pattern in (*self._layout.video, *self._layout.audio):
                    attempt(example, self._rows, pattern)
        for kind, found in dims.items():
            ((usual, _),) = Counter(dim for _, dim in found).most_common(1)
            faults += [
                (e.video, f"{excerpt(e.video)} has {kind} features of width {dim}, not {usual}.")
                for e, dim in found
                if dim != usual
            ]
        return list(dict.fromkeys(faults))

    def _reserve(self, size: int) -> bool:
        fits = size <= self._cache_bytes
        self._cache_bytes -= size * fits
        return fits

    def _rows(self, example: Example, pattern: str) -> Floats:
        return read_rows(file_for(example, pattern, self._root), example.video)

    def _concatenate(self, example: Example, patterns: Sequence[str]) -> Floats:
        sources = [self._rows(example, pattern) for pattern in patterns]
        shortest, longest = min(map(len, sources)), max(map(len, sources))
        differ_much = longest - shortest > _MAX_LENGTH_DIFFERENCE * longest
        if differ_much and not clip_counts_agree(shortest, longest):
            counts = ", ".join(f"{len(s)} in {p}" for s, p in zip(sources, patterns, strict=True))
            raise VidspanError(f"{excerpt(example.video)} has different numbers of rows: {counts}.")
        if self._layout.normalise:
            sources = [l2_normalise(rows) for rows in sources]
        joined = np.hstack([rows[:shortest] for rows in sources])
        return joined - joined.mean(axis=0) if self._layout.centre else joined

    def _encode_text(self, sentences: list[str]) -> dict[str, Tokens]:
        """Encodes the sentences, unless the layout has precomputed text features."""
        text = self._layout.text
        if text is None or is_per_query(text):
            return {}
        path = self._root / Path(text).expanduser()
        if path.suffix in GLOVE_SUFFIXES or path.is_file():
            return dict(zip(sentences, glove_tokens(path, sentences), strict=True))
        from vidspan.encoders.token_features import model_tokens  # imports transformers

        model = resolve(str(path) if path.is_dir() else text)
        if model.folder is None:
            self.text_source = model.pinned_name()
        tokens = model_tokens(model, sentences, self._layout.max_tokens, self._progress)
        return dict(zip(sentences, tokens, strict=True))


def is_too_long(duration: float, longest: float | None) -> bool:
    return longest is not None and duration > _TOO_LONG_FACTOR * longest


def fitted(
    images: Floats, audio: Floats | None, duration: float, max_clips: int, *, endpoints: bool
) -> VideoFeatures:
    """Builds features from evenly spaced rows, averaged down to at most `max_clips` clips."""
    edges = np.linspace(0, 1, min(len(images), max_clips) + 1)
    if audio is not None:
        audio = fit_rows(align_rows(audio, len(images)), len(edges) - 1)
    images = fit_rows(images, len(edges) - 1)
    if endpoints:
        images = np.hstack([images, between(edges)], dtype=np.float32)
    edges *= duration
    return VideoFeatures(images, between(edges).mean(axis=1), edges, audio=audio)


def describe_faults(faults: list[tuple[str, str]]) -> str:
    """A short message, which names one missing file for each folder and counts the others."""
    alike: dict[Path | str, list[str]] = {}
    for cause in dict.fromkeys(cause.removesuffix(" Check the path.") for _, cause in faults):
        path, is_missing, _ = cause.rpartition(": no such file")
        alike.setdefault(Path(path).parent if is_missing else cause, []).append(cause)
    causes = [
        first + bool(others) * f" That folder lacks {len(others)} more."
        for first, *others in alike.values()
    ]
    rest = len(causes) - _MAX_FAULTS_SHOWN
    return (
        f"The features of {len({video for video, _ in faults})} videos cannot be used. "
        + " ".join(causes[:_MAX_FAULTS_SHOWN])
        + (f" There are {rest} more faults." if rest > 0 else "")
    )
