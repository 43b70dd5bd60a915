"""Moments by what is seen in them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vidspan.core.ahead import map_ahead
from vidspan.core.features import Curve, QueryFeatures, VideoFeatures
from vidspan.encoders.source import Encoders
from vidspan.library import feature_file
from vidspan.library.holdings import Holdings
from vidspan.library.listening import sound_of, with_sound
from vidspan.library.vector_index import Hit
from vidspan.models.grounder import Grounder, merits_of
from vidspan.search.candidate import Candidate, allowing_for_size, size_term
from vidspan.search.montage import Montage, Stretch, stretches_round
from vidspan.search.refining import refined
from vidspan.search.scope import Streams

_ROWS_PER_MOMENT = 2
_SPARE_ROWS = 260  # that are looked up, to choose the best from
_READERS = 8  # of feature files at once, as a disk or a network is slow to start each
_EVERYDAY_SHARE = 0.5  # of everyday sentences' mean, that is taken off a query for the lookup


class Seeing:
    def __init__(
        self, holdings: Holdings, encoders: Encoders, grounder: Grounder, query: QueryFeatures
    ) -> None:
        self._holdings, self._encoders = holdings, encoders
        self.grounder, self.query = grounder, query

    def candidates(self, scope: Streams, count: int) -> list[Candidate]:
        if len(scope.streams) != 1:
            stretches = list(self._stretches(scope, count))
            return list(
                self.among(scope, Montage(stretches, self.query), count) if stretches else ()
            )
        ((key, video),) = scope.videos.items()
        found = self.grounder.ground(self.features(scope, key), self.query, count)
        pairs = zip(found.spans.tolist(), found.scores.tolist(), strict=True)
        return [Candidate(video, start, end, score, ("seen",)) for (start, end), score in pairs]

    def among(self, scope: Streams, montage: Montage, count: int) -> Iterator[Candidate]:
        size = size_term(scope.other_seconds)
        for stretch, span, score in refined(montage, self.grounder, self.query, count, size):
            key, offset, footage = stretch.key, stretch.start, stretch.features.during(span)
            start, end = (offset + span).round(6).tolist()
            score = allowing_for_size(score, scope.other_seconds)
            yield Candidate(scope.videos[key], start, end, score, ("seen",), footage=footage)

    def curve(self, scope: Streams, key: int) -> Curve:
        features = self.features(scope, key)
        return Curve.of(features, self.grounder.ground(features, self.query, 1).saliency)

    def features(self, scope: Streams, key: int) -> VideoFeatures:
        picture = feature_file.features_in(self._holdings.read(scope.streams[key]))
        return self._heard(scope, key, picture)

    def _heard(self, scope: Streams, key: int, picture: VideoFeatures) -> VideoFeatures:
        if self._encoders.sound is None:
            return picture
        path, store = Path(scope.videos[key].file.path), self._holdings.store
        sound = sound_of(path, picture.duration, self._encoders.sound, store)
        return with_sound(picture, sound.arrays["rows"])

    def _stretches(self, scope: Streams, count: int) -> Iterator[Stretch]:
        query, clips = self.query, defaultdict(list)
        for hit in self._best_rows(scope, _ROWS_PER_MOMENT * count):
            clips[hit.key].append(hit.place)
        streams = (scope.streams[key] for key in clips)
        read = map_ahead(self._holdings.read, streams, threads=_READERS, depth=_READERS)
        for contents, (key, own) in zip(read, clips.items(), strict=True):
            picture = feature_file.as_stored(contents)
            video = self._heard(scope, key, picture)
            # Sound divides long clips, which changes their numbers.
            places = np.searchsorted(video.edges[1:-1], picture.times[own], side="right")
            yield from stretches_round(key, video, places.tolist(), query)

    def _best_rows(self, scope: Streams, count: int) -> list[Hit]:
        """Some pictures fit every sentence. An index can allow for only part of that."""
        query, source = self.query, self._encoders.picture
        everyday = query.references.mean(axis=0) if len(query.references) else 0
        vector = query.embedding - _EVERYDAY_SHARE * everyday
        hits = self._holdings.nearest(source, scope.streams, vector, count + _SPARE_ROWS)
        if not hits:
            return []
        merits = merits_of(np.array([hit.vector for hit in hits]), query, self.grounder)
        return [hits[number] for number in np.argsort(-merits, kind="stable")[:count]]
