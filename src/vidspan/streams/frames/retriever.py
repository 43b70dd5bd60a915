"""Retrieves the segments whose frames are most similar to the query, for a grounder to search."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures, l2_normalise
from vidspan.core.prefetch import prefetch_map
from vidspan.core.spans import Floats
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.streams.audio.stream import AudioStream, with_audio
from vidspan.streams.frames.stream import FrameStream, unpack_frames
from vidspan.streams.retriever import Candidate, Hit, Query, StreamIndex
from vidspan.streams.samples import embed

_ROWS_PER_MOMENT = 2
_SPARE_ROWS = 260  # looked up in addition, and then reranked
_READERS = 8  # stream files read at once, to hide the latency of a disk or a network
_REFERENCE_SHARE = 0.5  # of the reference sentences' mean, subtracted from the query for lookup
_MARGIN_CLIPS = 12  # on each side of a match
_MAX_CLIPS = 1000  # that a segment grows on each side; about an hour


class FrameRetriever:
    def __init__(self, stream: FrameStream, query: Query) -> None:
        encoder = vision_text.load_encoder(stream.encoder)
        encoder.prepare(query.progress)
        if query.read_image:
            embedding = embed(encoder, [query.read_image(encoder.image_spec)])()
            self.grounding_query = QueryFeatures(l2_normalise(embedding))
        else:
            (self.grounding_query,) = encoder.encode_queries([query.text])
        has_audio = AudioStream.is_enabled(stream.options) and not query.read_image
        self._audio = AudioStream(stream.options) if has_audio else None
        self._relevance = query.relevance

    def retrieve(self, index: StreamIndex, count: int) -> list[Candidate]:
        """Returns the segments around the best matches. A single video is returned whole."""
        if len(index.videos) > 1:
            return list(self._segments(index, count))
        ((key, video),) = index.videos.items()
        features = self._with_audio(index, key, unpack_frames(index.read(key)))
        return [Candidate(video, 0.0, features.duration, 0.0, ("seen",), features=features)]

    def _segments(self, index: StreamIndex, count: int) -> Iterator[Candidate]:
        matches = defaultdict(list)
        for hit in self._best_rows(index, _ROWS_PER_MOMENT * count):
            matches[hit.key].append(hit.position)
        files = prefetch_map(index.read, matches, threads=_READERS, depth=_READERS)
        for data, (key, positions) in zip(files, matches.items(), strict=True):
            frames = unpack_frames(data, as_float16=True)
            video = self._with_audio(index, key, frames)
            # Adding audio splits long clips, which renumbers them.
            clips = np.searchsorted(video.edges[1:-1], frames.times[positions], side="right")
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


def _around(embeddings: Floats, clips: Sequence[int], query: QueryFeatures) -> list[list[int]]:
    """Returns merged [first, stop) ranges that cover the match around each clip, with a margin."""
    is_taken = np.zeros(len(embeddings), bool)
    for clip in clips:
        halfway = (embeddings[clip] @ query.embedding + query.chance_cosine(embeddings[clip])) / 2
        before = _reach(embeddings[clip::-1], query, halfway)
        after = _reach(embeddings[clip:], query, halfway)
        is_taken[max(clip - before, 0) : clip + after + 1] = True
    bounds = np.flatnonzero(np.diff(is_taken, prepend=False, append=False))
    return list(bounds.reshape(-1, 2).tolist())


def _reach(embeddings: Floats, query: QueryFeatures, threshold: float) -> int:
    """Counts clips, a margin at a time, until the end of a margin no longer matches."""
    reach = _MARGIN_CLIPS
    while reach < min(len(embeddings), _MAX_CLIPS):
        if np.median(embeddings[reach - 4 : reach + 1] @ query.embedding) < threshold:
            break
        reach += _MARGIN_CLIPS
    return reach
