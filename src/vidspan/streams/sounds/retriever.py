"""Retrieves the stretches of audio that sound as the query says."""

from functools import cached_property

import numpy as np

from vidspan.core.spans import Floats
from vidspan.encoders.cosines import cosine_scale
from vidspan.streams.candidate import Candidate
from vidspan.streams.retriever import Query, StreamIndex
from vidspan.streams.sounds import stream as sounds

_MIN_SCORE = 0.4
_WITHIN = 0.7  # a moment has the windows round its best that reach this share of its cosine
_MAX_STEP = 2  # windows from one such to the next: a dog pauses between barks
_OVERSAMPLING = 10  # as the best windows lie side by side


class SoundRetriever:
    grounding_query = None

    def __init__(self, stream: sounds.SoundStream, query: Query) -> None:
        self._query = query

    def retrieve(self, index: StreamIndex, count: int) -> list[Candidate]:
        candidates, hits = [], index.nearest(self._embedding, _OVERSAMPLING * count)
        for key in dict.fromkeys(hit.key for hit in hits):
            arrays, video = index.read(key).arrays, index.videos[key]
            windows, cosines = arrays["windows"], arrays["embeddings"] @ self._embedding
            is_free = np.ones(len(windows), bool)
            for best in (hit.position for hit in hits if hit.key == key and is_free[hit.position]):
                near = np.flatnonzero(
                    is_free & (cosines >= min(_WITHIN * cosines[best], cosines[best]))
                )
                runs = np.split(near, np.flatnonzero(np.diff(windows[near]) > _MAX_STEP) + 1)
                first, last = next((run[0], run[-1]) for run in runs if best in run)
                is_free[first : last + 1] = False
                start, end = sounds.WINDOW_SECONDS * (windows[[first, last]] + [0, 1])
                score = float(cosine_scale(sounds.CLAP_MODEL.name).probability(cosines[best]))
                span = float(start), min(float(end), video.duration)
                candidates.append(Candidate(video, *span, score, ("heard",), min_score=_MIN_SCORE))
        return candidates

    @cached_property
    def _embedding(self) -> Floats:
        return sounds.load_clap().encode_text(self._query.text)
