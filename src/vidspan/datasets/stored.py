"""A data set's features, read in place. Training and prediction both get them from here."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.features import QueryFeatures, Tokens, VideoFeatures, unit_length
from vidspan.core.progress import SILENT, Progress
from vidspan.core.spans import Floats, between
from vidspan.datasets.arrays import align_rows, are_same_clips, fit_rows, read_rows
from vidspan.datasets.example import Example, QueryId
from vidspan.datasets.glove import glove_tokens
from vidspan.datasets.layouts import Layout, file_for
from vidspan.encoders.source import resolve

_Read = TypeVar("_Read")
_MOST_LENGTH_DIFFERENCE = 0.1  # between a video's sources, as a share of the longest
_FAULTS_SHOWN = 40
_TOO_LONG = 2.0  # times the longest training video
_NO_TEXT = Tokens((), np.zeros((1, 1), np.float32))


class StoredFeatures:
    def __init__(
        self,
        layout: Layout,
        root: Path,
        examples: Sequence[Example],
        progress: Progress = SILENT,
        room: float = 2 * 2**30,
        longest: float | None = None,
    ) -> None:
        """Features are kept in memory up to `room` bytes. The others are read each time.

        A video that is far longer than `longest` is not averaged down to the layout's `max_clips`.
        """
        if not root.is_dir():
            raise VidspanError(f"{root}: no such folder. Give the folder of the features.")
        self._layout, self._root, self._progress = layout, root, progress
        self._videos: dict[str, VideoFeatures] = {}
        self._token_files: dict[tuple[QueryId, str], Tokens] = {}
        self._room, self._longest = room, longest
        self.text_source = layout.text  # with its revision, if it is a model on the hub
        self._sentences = self._encode(list(dict.fromkeys(e.query for e in examples)))

    def video(self, example: Example) -> VideoFeatures:
        if known := self._videos.get(example.video):
            return known
        pictures = self._join(example, self._layout.video)
        sound = self._join(example, self._layout.audio) if self._layout.audio else None
        duration = example.duration or float(len(pictures))  # rated clips may have no times
        most = len(pictures) if is_too_long(duration, self._longest) else self._layout.max_clips
        video = fitted(pictures, sound, duration, most, endpoints=self._layout.endpoints)
        if self._take_room(
            video.embeddings.nbytes + (0 if video.audio is None else video.audio.nbytes)
        ):
            self._videos[example.video] = video
        return video

    def query(self, example: Example) -> QueryFeatures:
        if self._layout.text is None:
            return QueryFeatures(tokens=_NO_TEXT)
        key = example.qid, example.video
        tokens = self._sentences.get(example.query) or self._token_files.get(key)
        if tokens is None:
            rows = read_rows(file_for(example, self._layout.text, self._root))
            tokens = Tokens((), unit_length(rows) if self._layout.normalise else rows)
            if self._take_room(rows.nbytes):
                self._token_files[key] = tokens
        longest = self._layout.max_tokens
        return QueryFeatures(tokens=Tokens(tokens.words[:longest], tokens.vectors[:longest]))

    def faults(self, examples: Sequence[Example]) -> list[tuple[str, str]]:
        """Reads every file. Gives each video that cannot be used, with why; one may recur."""
        faults: list[tuple[str, str]] = []
        widths: dict[str, list[tuple[Example, int]]] = {}

        def attempt(example: Example, read: Callable[[Example], _Read]) -> _Read | None:
            try:
                return read(example)
            except VidspanError as error:
                faults.append((example.video, str(error)))
                return None

        seen = set()
        for example in self._progress.each("Checking features", examples):
            if query := attempt(example, self.query):
                widths.setdefault("text", []).append((example, query.tokens.vectors.shape[1]))
            if example.video in seen:
                continue
            seen.add(example.video)
            if example.duration is None and example.ratings is None:
                faults.append((example.video, f"{excerpt(example.video)} has no duration."))
            elif video := attempt(example, self.video):
                for kind, rows in (("video", video.embeddings), ("audio", video.audio)):
                    if rows is not None:
                        widths.setdefault(kind, []).append((example, rows.shape[1]))
            else:  # the first fault may hide others
                for pattern in (*self._layout.video, *self._layout.audio):
                    attempt(example, lambda e, p=pattern: self._rows(e, p))  # type: ignore[misc]
        for kind, found in widths.items():
            ((usual, _),) = Counter(width for _, width in found).most_common(1)
            faults += [
                (e.video, f"{excerpt(e.video)} has {kind} features of width {width}, not {usual}.")
                for e, width in found
                if width != usual
            ]
        return list(dict.fromkeys(faults))

    def _take_room(self, size: int) -> bool:
        fits = size <= self._room
        self._room -= size * fits
        return fits

    def _rows(self, example: Example, pattern: str) -> Floats:
        return read_rows(file_for(example, pattern, self._root), example.video)

    def _join(self, example: Example, patterns: Sequence[str]) -> Floats:
        sources = [self._rows(example, pattern) for pattern in patterns]
        shortest, longest = min(map(len, sources)), max(map(len, sources))
        differ_much = longest - shortest > _MOST_LENGTH_DIFFERENCE * longest
        if differ_much and not are_same_clips(shortest, longest):
            counts = ", ".join(f"{len(s)} in {p}" for s, p in zip(sources, patterns, strict=True))
            raise VidspanError(f"{excerpt(example.video)} has different numbers of rows: {counts}.")
        if self._layout.normalise:
            sources = [unit_length(rows) for rows in sources]
        joined = np.hstack([rows[:shortest] for rows in sources])
        return joined - joined.mean(axis=0) if self._layout.centre else joined

    def _encode(self, sentences: list[str]) -> dict[str, Tokens]:
        """Nothing, if the tokens' features are in files."""
        text = self._layout.text
        if text is None or "{qid}" in text or "{video}" in text:
            return {}
        path = self._root / Path(text).expanduser()
        if path.suffix in (".txt", ".vec") or path.is_file():
            return dict(zip(sentences, glove_tokens(path, sentences), strict=True))
        from vidspan.encoders.tokens import model_tokens  # imports transformers

        source = resolve(str(path) if path.is_dir() else text)
        if source.folder is None:
            self.text_source = f"{source.name}@{source.revision}"
        tokens = model_tokens(source, sentences, self._layout.max_tokens, self._progress)
        return dict(zip(sentences, tokens, strict=True))


def is_too_long(duration: float, longest: float | None) -> bool:
    return longest is not None and duration > _TOO_LONG * longest


def fitted(
    pictures: Floats, sound: Floats | None, duration: float, most: int, *, endpoints: bool
) -> VideoFeatures:
    """Rows that divide a video evenly, as at most `most` clips."""
    edges = np.linspace(0, 1, min(len(pictures), most) + 1)
    if sound is not None:
        sound = fit_rows(align_rows(sound, len(pictures)), len(edges) - 1)
    pictures = fit_rows(pictures, len(edges) - 1)
    if endpoints:
        pictures = np.hstack([pictures, between(edges)], dtype=np.float32)
    edges *= duration
    return VideoFeatures(pictures, between(edges).mean(axis=1), edges, audio=sound)


def describe_faults(faults: list[tuple[str, str]]) -> str:
    causes = list(dict.fromkeys(cause.removesuffix(" Check the path.") for _, cause in faults))
    rest = len(causes) - _FAULTS_SHOWN
    return (
        f"The features of {len({video for video, _ in faults})} videos cannot be used. "
        + " ".join(causes[:_FAULTS_SHOWN])
        + (f" There are {rest} more faults." if rest > 0 else "")
    )
