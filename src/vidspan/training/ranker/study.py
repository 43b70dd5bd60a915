"""Gathers held-out evidence from labelled videos, fold by fold, and fits a ranker on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from vidspan.core.features import QueryFeatures, VideoFeatures, l2_normalise
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats
from vidspan.models.grounder import Grounder
from vidspan.models.ranker.ranker import Ranker
from vidspan.models.ranker.terms import Images, Usual, probe
from vidspan.training.ranker import fitting, queries
from vidspan.training.ranker.libraries import Labelled, Shelved, libraries
from vidspan.training.ranker.trials import Trial, run_trial
from vidspan.training.settings import RankerSettings

_RIVALS = 5  # the most similar other videos; the rest hardly ever match by chance


@dataclass
class Findings:
    """What the folds gave. Nothing in it was seen by the `Usual` that made its terms."""

    specific: dict[str, list[Trial]] = field(default_factory=dict)  # by kind of library
    # Terms, breadths and hits of each broad query, on the labelled moments themselves.
    shown: list[tuple[Floats, float, Floats]] = field(default_factory=list)


class Study:
    def __init__(
        self,
        settings: RankerSettings,
        moments: Sequence[Labelled],
        videos: dict[str, VideoFeatures],
        encode: Callable[[Sequence[str]], list[QueryFeatures]],
    ) -> None:
        self._settings, self._moments, self._videos = settings, moments, videos
        self._images = [Images.of(videos[m.video], m.windows[0]) for m in moments]
        sentences = [sentence for moment in moments for sentence in moment.sentences]
        asked = [moment.sentences[: settings.sentences] for moment in moments]
        self._owners = np.repeat(np.arange(len(moments)), list(map(len, asked)))
        self._specific = encode([sentence for some in asked for sentence in some])
        self._broad = encode(queries.broad_queries(sentences, settings.broad))
        self._others = self._broad + encode(queries.rare_words(sentences, settings.nonsense))
        self._nonsense = _embeddings(encode(queries.nonsense(settings.nonsense)))
        texts = [query.text for query in self._specific + self._others]
        self._truth = queries.describes(texts, [moment.sentences for moment in moments])
        self._truth[np.arange(len(self._owners)), self._owners] = 1

    def findings(self, grounder: Grounder, progress: Progress) -> Findings:
        found, names, count = Findings(), sorted(self._videos), self._settings.folds
        folds = np.array([names.index(moment.video) % count for moment in self._moments])
        for fold in progress.each("Folds", range(count)):
            usual, held = self._usual(folds != fold), np.flatnonzero(folds == fold).tolist()
            for query, truth in zip(self._broad, self._truth[len(self._specific) :], strict=False):
                terms = usual.terms([self._images[n] for n in held], query.embedding)
                found.shown.append((terms, probe(usual.breadth, query.embedding), truth[held]))
            for kind, library in libraries(
                {n: self._moments[n] for n in held}, self._videos
            ).items():
                for query, truth, searched in self._searches(library, progress):
                    trial = run_trial(grounder, usual, library, searched, query, truth)
                    found.specific.setdefault(kind, []).append(trial)
        return found

    def ranker(self, found: Findings) -> Ranker:
        answered, specific = self._settings.answered, list(chain(*found.specific.values()))
        plain = [t._replace(evidence=t.evidence._replace(terms=None)) for t in specific]
        return Ranker(
            fitting.fit_chance(plain, answered),
            fitting.fit_chance(specific, answered),
            fitting.fit_shows(found.shown),
            self._usual(np.ones(len(self._moments), bool)),
        )

    def _usual(self, is_seen: NDArray[np.bool_]) -> Usual:
        """Fits on some of the moments, and on their sentences."""
        rows = np.append(is_seen[self._owners], np.ones(len(self._others), bool))
        embeddings = _embeddings(self._specific + self._others)[rows]
        specific = _embeddings(self._specific)
        described = np.nansum(self._truth[rows][:, is_seen], axis=1).clip(min=1)
        return fitting.fit_usual(
            [images.embeddings for images, seen in zip(self._images, is_seen, strict=True) if seen],
            [specific[self._owners == number] for number in np.flatnonzero(is_seen)],
            embeddings,
            described / is_seen.sum(),
            self._nonsense,
        )

    def _searches(
        self, library: list[Shelved], progress: Progress
    ) -> Iterator[tuple[QueryFeatures, Floats, list[int]]]:
        """Yields each sentence, its truth, and its own video followed by the most similar ones."""
        homes = {moment: n for n, video in enumerate(library) for moment in video.moments.tolist()}
        numbers = [n for n, owner in enumerate(self._owners) if owner in homes]
        for number in progress.each("Queries", numbers):
            query, home = self._specific[number], homes[self._owners[number]]
            peaks = np.array([_peak(video.features, query) for video in library])
            peaks[home] = np.inf
            yield query, self._truth[number], np.argsort(-peaks)[: 1 + _RIVALS].tolist()


def _embeddings(encoded: Sequence[QueryFeatures]) -> Floats:
    return l2_normalise(np.array([query.embedding for query in encoded]))


def _peak(video: VideoFeatures, query: QueryFeatures) -> float:
    images = (rows for rows in (video.embeddings, video.regions.embeddings) if len(rows))
    return float(max((rows @ query.embedding).max() for rows in images))
