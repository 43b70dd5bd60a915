"""Retrieves the segments whose frames or crops best match the query, for a grounder to search."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vidspan.core.features import Picture, QueryFeatures, VideoFeatures, l2_normalise
from vidspan.core.prefetch import prefetch_map
from vidspan.core.spans import Floats, runs
from vidspan.encoders.cosines import cosine_scale
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.streams.audio.stream import AudioStream, with_audio
from vidspan.streams.candidate import Candidate, Video
from vidspan.streams.frames.stream import FrameStream, unpack_frames
from vidspan.streams.regions.stored import with_regions
from vidspan.streams.regions.stream import RegionStream
from vidspan.streams.retriever import Hit, Query, StreamIndex
from vidspan.streams.samples import embed
from vidspan.streams.spec import StreamData

# How much is read and grounded. None of these is part of a score.
_SECONDS_PER_SEGMENT, _MIN_SECONDS = 160.0, 40.0  # a segment's cost, and the least of a video's
_WHOLE_SECONDS = 300.0  # a video of up to this is not cut into segments
_ROWS_PER_SEGMENT, _SPARE_ROWS = 3, 230  # looked up, and then reranked
_READERS = 8  # stream files read at once, to hide the latency of a disk or a network
_REFERENCE_SHARE = 0.5  # of the reference sentences' mean, subtracted from the query for lookup
_MARGIN_CLIPS, _MARGIN_SECONDS = 16, 48.0  # on each side of a match: whichever is more
_MAX_MARGINS = 60  # by which a segment grows on each side; about an hour
_IMAGE_SHARE = 0.25  # of a picture in the lookup, as its cosines vary more than a sentence's


class _Match(NamedTuple):
    position: int
    is_crop: bool
    is_frontier: bool  # whether it is among the last that were taken


class FrameRetriever:
    def __init__(self, stream: FrameStream, query: Query) -> None:
        encoder = vision_text.load_encoder(stream.encoder)
        encoder.prepare(query.progress)
        picture = query.features.picture if query.features else None
        if query.read_images:
            pending = [embed(encoder, [image]) for image in query.read_images(encoder.image_spec)]
            embeddings = l2_normalise(np.array([wait() for wait in pending]))
            picture = Picture(embeddings, cosine_scale(stream.encoder.name))
        if picture and not query.text:
            self.grounding_query = QueryFeatures.of_picture(picture)
        else:
            sentence = query.features or encoder.encode_queries([query.text])[0]
            self.grounding_query = replace(sentence, picture=picture)
        has_audio = AudioStream.is_enabled(stream.options) and query.text
        self._audio = AudioStream(stream.options) if has_audio else None
        self._regions, self._relevance = RegionStream(stream.options), query.relevance

    def retrieve(self, index: StreamIndex, count: int) -> list[Candidate]:
        """Returns about `count` segments around the best rows, or all videos if that is as fast."""
        cost = index.durations.clip(min=_MIN_SECONDS).sum()
        if len(index.durations) == 1 or cost <= count * _SECONDS_PER_SEGMENT:
            matches: dict[int, list[_Match]] = {key: [] for key in index.videos}
        else:
            matches = self._matches(index, count)
        regions = index.sibling(self._regions)

        def read(key: int) -> tuple[Video, VideoFeatures]:
            crops = regions.key_of((video := index.videos[key]).content)
            is_whole = not matches[key] or video.duration <= _WHOLE_SECONDS

            def load() -> VideoFeatures:
                frames = unpack_frames(index.read(key), as_float16=not is_whole)
                return with_regions(frames, None if crops is None else regions.read(crops).arrays)

            # Grounders keep what they derive from a video for as long as it is the same object.
            return video, index.remembered(key, load) if is_whole else load()

        segments = list[Candidate]()
        files = prefetch_map(read, matches, threads=_READERS, depth=_READERS)
        for (video, frames), (key, found) in zip(files, matches.items(), strict=True):
            audio = index.open(key).load(self._audio) if self._audio else None
            segments += self._segments(video, frames, audio, found)
        return segments

    def _matches(self, index: StreamIndex, count: int) -> dict[int, list[_Match]]:
        """The best frame, or the good crops, in each of `count` stretches, by video."""
        query, regions = self.grounding_query, index.sibling(self._regions)
        rows, hits = _ROWS_PER_SEGMENT * count + _SPARE_ROWS, list[tuple[Hit, bool]]()
        for vector in _lookups(query):
            hits += [(hit, False) for hit in index.nearest(vector, rows)]
            hits += [(hit, True) for hit in regions.nearest(vector, rows)]
        relevance = self._relevance(np.array([hit.vector for hit, _ in hits]), query)
        stretches = defaultdict[tuple[int, bool, int], list[int]](list)
        for hit, is_crop in (hits[number] for number in np.argsort(-relevance, kind="stable")):
            key = index.key_of(regions.videos[hit.key].content) if is_crop else hit.key
            if key is not None:
                positions = stretches[key, is_crop, hit.position // _MARGIN_CLIPS]
                if is_crop or not positions:  # crops in a row may be hours apart
                    positions.append(hit.position)
            if len(stretches) == count:
                break
        matches = defaultdict[int, list[_Match]](list)
        for rank, ((key, is_crop, _), positions) in enumerate(stretches.items(), 1):
            is_frontier = rank > 0.75 * len(stretches)
            matches[key] += [_Match(position, is_crop, is_frontier) for position in positions]
        return matches

    def _segments(
        self, video: Video, frames: VideoFeatures, audio: StreamData | None, matches: list[_Match]
    ) -> Iterator[Candidate]:
        """Cuts out the context of the matches. Without any, or if it is short, a video is whole."""
        features, crops = with_audio(frames, audio), frames.regions.spans.mean(axis=1)
        # By time, as adding audio splits long clips, which renumbers them.
        # Clipped, as a draft may have been replaced since its rows were read.
        times = [
            (crops if match.is_crop else frames.times).take(match.position, mode="clip")
            for match in matches
        ]
        clips = np.searchsorted(features.edges[1:-1], times, side="right")
        frontier = clips[np.array([match.is_frontier for match in matches], bool)]
        ranges = [whole := [0, len(features.times)]]
        if matches and features.duration > _WHOLE_SECONDS:
            ranges = _around(features, clips.tolist(), self.grounding_query)
        for first, stop in ranges:
            part, start = features, 0.0
            if [first, stop] != whole:
                part, start = features.part(first, stop), float(features.edges[first])
            if part.embeddings.dtype == np.float16:
                part = replace(part, embeddings=l2_normalise(part.embeddings))
            yield Candidate(
                video,
                start,
                float(features.edges[stop]),
                0.0,
                ("seen",),
                features=part,
                origin=start,
                is_frontier=bool(((first <= frontier) & (frontier < stop)).any()),
            )


def _lookups(query: QueryFeatures) -> list[Floats]:
    """The vectors whose nearest rows are read: one for each of a picture's images."""
    if query.picture and not query.text:
        return list(query.picture.embeddings)
    vector = query.embedding
    if len(query.references):  # or the lookup would favour frames that match any text
        vector = vector - _REFERENCE_SHARE * query.references.mean(axis=0)
    return list(vector + _IMAGE_SHARE * query.picture.embeddings) if query.picture else [vector]


def _around(video: VideoFeatures, clips: Sequence[int], query: QueryFeatures) -> list[list[int]]:
    """Returns merged [first, stop) ranges that cover the match around each clip, with a margin."""
    embeddings = video.embeddings
    margin = max(_MARGIN_CLIPS, round(_MARGIN_SECONDS * len(embeddings) / video.duration))
    is_taken = np.zeros(len(embeddings), bool)
    for clip in clips:
        halfway = float(query.cosines(embeddings[clip]) + query.chance_cosine(embeddings[clip])) / 2
        before = _reach(embeddings[clip::-1], query, halfway, margin)
        after = _reach(embeddings[clip:], query, halfway, margin)
        is_taken[max(clip - before, 0) : clip + after + 1] = True
    return list(runs(is_taken).tolist())


def _reach(embeddings: Floats, query: QueryFeatures, threshold: float, margin: int) -> int:
    """Counts clips, a margin at a time, until the end of a margin no longer matches."""
    reach = margin
    while reach < min(len(embeddings), _MAX_MARGINS * margin):
        if np.median(query.cosines(embeddings[reach - 4 : reach + 1])) < threshold:
            break
        reach += margin
    return reach
