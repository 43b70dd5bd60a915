"""Retrieves the segments whose frames or crops best match the query, for a grounder to search."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures, l2_normalise
from vidspan.core.prefetch import prefetch_map
from vidspan.core.spans import Floats, runs
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.streams.audio.stream import AudioStream, with_audio
from vidspan.streams.frames.stream import FrameStream, unpack_frames
from vidspan.streams.regions.stream import RegionStream, with_regions
from vidspan.streams.retriever import Candidate, Hit, Query, StreamIndex, Video
from vidspan.streams.samples import embed
from vidspan.streams.spec import Arrays, StreamData

_ROWS_PER_MOMENT = 2
_SPARE_ROWS = 260  # looked up in addition, and then reranked
_READERS = 8  # stream files read at once, to hide the latency of a disk or a network
_REFERENCE_SHARE = 0.5  # of the reference sentences' mean, subtracted from the query for lookup
_MARGIN_CLIPS = 12  # on each side of a match
_MAX_CLIPS = 1000  # that a segment grows on each side; about an hour


class _Hits(NamedTuple):
    """The positions of one video's matching rows."""

    clips: list[int]
    crops: list[int]


class FrameRetriever:
    def __init__(self, stream: FrameStream, query: Query) -> None:
        encoder = vision_text.load_encoder(stream.encoder)
        encoder.prepare(query.progress)
        if query.read_image:
            embedding = embed(encoder, [query.read_image(encoder.image_spec)])()
            self.grounding_query = QueryFeatures(l2_normalise(embedding))
        else:
            self.grounding_query = query.features or encoder.encode_queries([query.text])[0]
        has_audio = AudioStream.is_enabled(stream.options) and not query.read_image
        self._audio = AudioStream(stream.options) if has_audio else None
        self._regions, self._relevance = RegionStream(stream.options), query.relevance

    def retrieve(self, index: StreamIndex, count: int) -> list[Candidate]:
        """Returns the segments around the best matches. A single video is returned whole."""
        if len(index.videos) > 1:
            return list(self._segments(index, count))
        ((key, video),) = index.videos.items()
        crops = _reader(index.sibling(self._regions))(video)
        features = self._with_audio(index, key, with_regions(unpack_frames(index.read(key)), crops))
        return [Candidate(video, 0.0, features.duration, 0.0, ("seen",), features=features)]

    def _segments(self, index: StreamIndex, count: int) -> Iterator[Candidate]:
        regions, hits = index.sibling(self._regions), defaultdict[int, _Hits](lambda: _Hits([], []))
        for hit in self._best_rows(index, _ROWS_PER_MOMENT * count):
            hits[hit.key].clips.append(hit.position)
        keys, read_regions = _keys(index), _reader(regions)
        for hit in self._best_rows(regions, count):
            if (key := keys.get(regions.videos[hit.key].content)) is not None:
                hits[key].crops.append(hit.position)

        def read(key: int) -> tuple[StreamData, Arrays | None]:
            return index.read(key), read_regions(index.videos[key])

        files = prefetch_map(read, hits, threads=_READERS, depth=_READERS)
        for (data, arrays), (key, found) in zip(files, hits.items(), strict=True):
            frames = with_regions(unpack_frames(data, as_float16=True), arrays)
            video = self._with_audio(index, key, frames)
            times = np.append(frames.times[found.clips], frames.regions.spans[found.crops].mean(1))
            # Adding audio splits long clips, which renumbers them.
            clips = np.searchsorted(video.edges[1:-1], times, side="right")
            for first, stop in _around(video.embeddings, clips.tolist(), self.grounding_query):
                part, (start, end) = video.part(first, stop), video.edges[[first, stop]].tolist()
                part = replace(part, embeddings=l2_normalise(part.embeddings))
                yield Candidate(index.videos[key], start, end, 0.0, ("seen",), features=part)

    def _best_rows(self, index: StreamIndex, count: int) -> list[Hit]:
        """Looks up rows and reranks them: the lookup still favours frames that match any text."""
        query = self.grounding_query
        reference = query.references.mean(axis=0) if len(query.references) else 0
        hits = index.nearest(query.embedding - _REFERENCE_SHARE * reference, count + _SPARE_ROWS)
        if not hits:
            return []
        relevance = self._relevance(np.array([hit.vector for hit in hits]), query)
        return [hits[number] for number in np.argsort(-relevance, kind="stable")[:count]]

    def _with_audio(self, index: StreamIndex, key: int, frames: VideoFeatures) -> VideoFeatures:
        return with_audio(frames, index.open(key).load(self._audio)) if self._audio else frames


def _keys(index: StreamIndex) -> dict[str, int]:
    return {video.content: key for key, video in index.videos.items()}


def _reader(index: StreamIndex) -> Callable[[Video], Arrays | None]:
    """Returns a function that reads a video's stream, if it is stored."""
    keys = _keys(index)
    return lambda video: index.read(keys[video.content]).arrays if video.content in keys else None


def _around(embeddings: Floats, clips: Sequence[int], query: QueryFeatures) -> list[list[int]]:
    """Returns merged [first, stop) ranges that cover the match around each clip, with a margin."""
    is_taken = np.zeros(len(embeddings), bool)
    for clip in clips:
        halfway = (embeddings[clip] @ query.embedding + query.chance_cosine(embeddings[clip])) / 2
        before = _reach(embeddings[clip::-1], query, halfway)
        after = _reach(embeddings[clip:], query, halfway)
        is_taken[max(clip - before, 0) : clip + after + 1] = True
    return list(runs(is_taken).tolist())


def _reach(embeddings: Floats, query: QueryFeatures, threshold: float) -> int:
    """Counts clips, a margin at a time, until the end of a margin no longer matches."""
    reach = _MARGIN_CLIPS
    while reach < min(len(embeddings), _MAX_CLIPS):
        if np.median(embeddings[reach - 4 : reach + 1] @ query.embedding) < threshold:
            break
        reach += _MARGIN_CLIPS
    return reach
