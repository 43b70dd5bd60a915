"""Moments by what is seen in them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.encoders.source import Encoders
from vidspan.library import feature_file
from vidspan.library.holdings import Holdings
from vidspan.library.listening import sound_of, with_sound
from vidspan.models.grounder import Grounder
from vidspan.search.candidate import Candidate, allowing_for_size
from vidspan.search.montage import Montage, Stretch, stretches_round
from vidspan.search.scope import Streams

SIZE_POWER = 0.4  # from `benchmarks/library_scores.py`
_ROWS_PER_MOMENT = 4
# The share of everyday sentences' mean that is taken off a query, as some pictures fit them all.
_EVERYDAY_SHARE = 0.5


class Seeing:
    def __init__(
        self, holdings: Holdings, encoders: Encoders, grounder: Grounder, query: QueryFeatures
    ) -> None:
        self._holdings, self._encoders = holdings, encoders
        self.grounder, self._query = grounder, query

    def candidates(self, scope: Streams, count: int) -> list[Candidate]:
        if len(scope.streams) != 1:
            return self.among(scope, list(self._stretches(scope, count)), count)
        ((key, video),) = scope.videos.items()
        features = self.features(scope, key)
        found = self.grounder.ground(features, self._query, count)
        pairs = zip(found.spans.tolist(), found.scores.tolist(), strict=True)
        return [Candidate(video, start, end, score, ("seen",)) for (start, end), score in pairs]

    def among(self, scope: Streams, stretches: list[Stretch], count: int) -> list[Candidate]:
        if not stretches:
            return []
        return list(self.in_montage(scope, Montage(stretches, self._query), count))

    def in_montage(self, scope: Streams, montage: Montage, count: int) -> Iterable[Candidate]:
        found = self.grounder.ground(montage.video, self._query, count)
        for span, score in zip(found.spans, found.scores.tolist(), strict=True):
            if located := montage.locate(span):
                (key, offset, features), start, end = located
                first, last = np.searchsorted(
                    features.edges[1:-1] + offset, [start + 1e-3, end - 1e-3]
                )
                score = allowing_for_size(score, scope.other_seconds, SIZE_POWER)
                footage = features.part(first, max(last, first) + 1)
                yield Candidate(scope.videos[key], start, end, score, ("seen",), footage=footage)

    def features(self, scope: Streams, key: int) -> VideoFeatures:
        return self._heard(scope, key, self._picture(scope, key))

    def _picture(self, scope: Streams, key: int) -> VideoFeatures:
        return feature_file.features_in(self._holdings.read(scope.streams[key]))

    def _heard(self, scope: Streams, key: int, picture: VideoFeatures) -> VideoFeatures:
        if self._encoders.sound is None:
            return picture
        path, store = Path(scope.videos[key].file.path), self._holdings.store
        sound = sound_of(path, picture.duration, self._encoders.sound, store)
        return with_sound(picture, sound.arrays["rows"])

    def _stretches(self, scope: Streams, count: int) -> Iterator[Stretch]:
        query, clips = self._query, defaultdict(list)
        everyday = query.references.mean(axis=0) if len(query.references) else 0
        vector = query.embedding - _EVERYDAY_SHARE * everyday
        source, rows = self._encoders.picture, _ROWS_PER_MOMENT * count
        for hit in self._holdings.nearest(source, scope.streams, vector, rows):
            clips[hit.key].append(hit.place)
        for key, own in clips.items():
            video = self._heard(scope, key, picture := self._picture(scope, key))
            # Sound divides long clips, which changes their numbers.
            places = np.searchsorted(video.edges[1:-1], picture.times[own], side="right")
            yield from stretches_round(key, video, places.tolist(), query)
