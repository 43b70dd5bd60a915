"""Sends each video to the method that is best for its kind of footage, and scores the results."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.methods import Method
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats, as_spans, between, mean_over, nms
from vidspan.models.auto import camera, evidence, scene
from vidspan.models.auto.evidence import MatchOdds
from vidspan.models.auto.footage import Footage
from vidspan.models.auto.rivals import Rivals
from vidspan.models.auto.timeline import Timeline
from vidspan.models.auto.words import parse
from vidspan.models.grounder import BatchGrounder, Grounding
from vidspan.models.temporal_head.grounder import TemporalHeadGrounder

_MAX_SCORE = 0.95  # even a clear match may have other ends than a person would give it
_NO_BOX = np.full(4, np.nan)


@dataclass(frozen=True)
class Scoring:
    event: MatchOdds  # of one event at a still camera
    scene: MatchOdds  # of a video's best frame
    min_score: float


@dataclass(eq=False)
class AutoGrounder(BatchGrounder):
    network: TemporalHeadGrounder  # for videos of many topics
    rivals: Rivals
    scoring: Scoring

    def __post_init__(self) -> None:
        self.encoders = self.network.encoders

    @property
    def min_score(self) -> float:
        return self.network.min_score

    def prepare(self, progress: Progress) -> None:
        self.network.prepare(progress)

    def relevance(self, frames: Floats, query: QueryFeatures) -> Floats:
        return self.network.relevance(frames, query)

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
    ) -> list[Grounding]:
        pairs, footage = list(zip(videos, queries, strict=True)), list(map(self._footage, videos))
        mixed = [pair for pair, known in zip(pairs, footage, strict=True) if not known.timeline]
        inputs = [video for video, _ in mixed], [query for _, query in mixed]
        batch = iter(self.network.ground_each(*inputs, count) if mixed else ())
        found = []
        for (video, query), known in zip(pairs, footage, strict=True):
            timeline = known.timeline
            moments = self._in_scene(video, timeline, query, count) if timeline else next(batch)
            found.append(self._with_events(moments, video, query, count))
        return found

    def events(self, video: VideoFeatures, query: QueryFeatures) -> list[camera.Event]:
        shots, known = self._footage(video).event_shots, (self.rivals, self.network.stats)
        return [event for shot in shots for event in camera.find_events(video, shot, query, *known)]

    def peak(self, video: VideoFeatures, query: QueryFeatures) -> float:
        """The best match of any frame or crop, which tells whether a scene matches at all."""
        images = (rows for rows in (video.embeddings, video.regions.embeddings) if len(rows))
        return float(max(evidence.relevance(r, query, self.network.stats).max() for r in images))

    def _in_scene(
        self, video: VideoFeatures, timeline: Timeline, query: QueryFeatures, count: int
    ) -> Grounding:
        relevance = timeline.relevance(query)
        found = np.array(scene.find_spans(timeline, relevance, query, count))
        spans, peaks, certainty = _rounded(found[:, :2], video), found[:, 2], found[:, 3]
        peak = self.peak(video, query)
        scores = _MAX_SCORE * certainty * self.scoring.scene(peak + peaks - peaks.max(), peak)
        best = nms(spans, scores, 0.0, count)
        saliency = mean_over(between(video.edges), timeline.edges, relevance)
        # Doubt about a moment's ends is no reason to say that nothing matches.
        sure, methods = float(certainty[best[0]]), [Method.SCENE] * len(best)
        min_score = self.scoring.min_score * sure
        return Grounding(spans[best], scores[best], saliency, 0.0, None, min_score, sure, methods)

    def _with_events(
        self, others: Grounding, video: VideoFeatures, query: QueryFeatures, count: int
    ) -> Grounding:
        """Replaces the moments in a still camera's shots with the events there."""
        if not len(shots := self._footage(video).event_shots):
            return others
        events = self.events(video, query)
        relevances = np.array([event.relevance for event in events])
        odds = self.scoring.event(relevances, relevances.max(initial=0), parse(query.text).coverage)
        starts, ends = others.spans.T[..., None]
        shared = (np.minimum(ends, shots[:, 1]) - np.maximum(starts, shots[:, 0])).clip(min=0)
        is_outside = shared.sum(axis=1) <= np.diff(others.spans)[:, 0] / 2
        spans = np.vstack([_rounded(as_spans([e[:2] for e in events]), video), others.spans])
        scores = np.append(odds, others.scores * is_outside)
        boxes = [_NO_BOX if event.box is None else event.box for event in events]
        boxes += [_NO_BOX] * len(others.spans)
        methods = [Method.EVENT] * len(events) + list(map(others.method, range(len(others.spans))))
        best = nms(spans, scores, 0.0, count)
        kept = np.array(boxes)[best], self.scoring.min_score, 1.0, [methods[n] for n in best]
        return Grounding(spans[best], scores[best], others.saliency, 0.0, *kept)

    def _footage(self, video: VideoFeatures) -> Footage:
        if video not in self._cache:
            self._cache[video] = Footage(video, self.network.stats)
        return self._cache[video]

    @cached_property
    def _cache(self) -> WeakKeyDictionary[VideoFeatures, Footage]:
        return WeakKeyDictionary()


def _rounded(spans: Floats, video: VideoFeatures) -> Floats:
    return spans.round(6).clip(0, video.duration)
