"""Each method's predictions for a set: with each video searched alone, and all as one library.

In a library, only the queries that have an answer are asked, as another video may hold an answer
to the others. Only the first moment is kept, and one in another video counts as wrong.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from benchmarks.accuracy.questions.sets import LabelledSet
from benchmarks.common.questions import FOLDER, read_lines
from vidspan.api.engine import Engine, Model
from vidspan.api.finding import indexed_scope
from vidspan.api.predicting import predict
from vidspan.api.request import Request
from vidspan.api.verification import Verification
from vidspan.api.videos import checked_videos
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import SILENT, stderr_progress
from vidspan.core.spans import Floats
from vidspan.datasets.example import Example
from vidspan.datasets.predictions import MATCHES_LISTED, Prediction
from vidspan.library.store.feature_store import default_home
from vidspan.models.checkpoints.config import DEFAULT_MODEL
from vidspan.streams.candidate import Candidate
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.spec import IndexOptions

RELEASE = "bf5835a"
_ELSEWHERE = 1e6  # seconds, by which a moment in another video is moved past the true one's end


Search = Callable[[Example, Request, list[str] | None], list[Candidate]]


class Method(Protocol):
    name: str
    has_threshold: bool  # and scores that are meant as probabilities

    def alone(self, labelled: LabelledSet) -> Iterator[Prediction]: ...

    def in_library(self, labelled: LabelledSet) -> Iterator[Prediction]: ...


@dataclass(frozen=True)
class Current:
    """A model of this checkout, through the search that `find` uses.

    A scorer is judged out of fold: on a scene that it was fitted on, the fold that held that scene
    out stands in for it. The shipped scorer's folds are kept with the questions.
    """

    name: str
    has_threshold = True

    def alone(self, labelled: LabelledSet) -> Iterator[Prediction]:
        for example in labelled.examples:
            video, query = labelled.videos[example.video], labelled.queries[example.query]
            yield predict(self.model_for(example), example, video, query)

    def verified(self, labelled: LabelledSet, verification: Verification) -> Iterator[Prediction]:
        """As `alone`, with a second look."""
        for example in stderr_progress().each("Verifying", labelled.examples):
            model, file = self.model_for(example), labelled.files[example.video]
            video, query = labelled.videos[example.video], labelled.queries[example.query]
            look = verification.second_look(Request(example.query), model.grounder, SILENT)
            yield predict(model, example, video, query, look, file)

    def in_library(self, labelled: LabelledSet) -> Iterator[Prediction]:
        search = self.library_search(labelled)
        for example in labelled.answerable:
            (best,) = search(example, Request(example.query, top=1, min_score=0), None)
            yield _first_only(
                example,
                [best.start, best.end, best.score],
                is_own_video=best.video.name == str(labelled.files[example.video]),
                is_match=Request(example.query).limits.is_match(best),
            )

    def library_search(self, labelled: LabelledSet) -> Search:
        """Indexes the set's videos, and returns what searches some of them by name, or all."""
        engine, options = Engine(default_home(), SILENT), IndexOptions(_loaded(self.name).encoders)
        paths = list(map(str, labelled.files.values()))
        whole = indexed_scope(engine, paths, checked_videos(paths), options, match="seen")

        def search(example: Example, request: Request, names: list[str] | None) -> list[Candidate]:
            query, streams = labelled.queries[example.query], [FrameStream(options)]
            searcher = self.model_for(example).searcher(query.text, streams, SILENT, features=query)
            scope = whole if names is None else whole.only(lambda path: Path(path).stem in names)
            return engine.search(request, searcher, scope).moments()

        return search

    def model_for(self, example: Example) -> Model:
        run = FOLDER / "folds" if self.name == DEFAULT_MODEL else Path(self.name)
        fold = _folds(run).get(example.scene or example.video)
        return _loaded(self.name if fold is None else str(run / f"fold-{fold}"))


@cache
def _loaded(name: str) -> Model:
    return Model.load(name, encoder=None)


@cache
def _folds(run: Path) -> dict[str, int]:
    file = run / "folds.json"
    return json.loads(file.read_text())["scenes"] if file.exists() else {}


@dataclass(frozen=True)
class Released:
    """The predictions that an earlier release made with `find`."""

    model: str
    has_threshold = True

    @property
    def name(self) -> str:
        return f"{RELEASE} {self.model}"

    def alone(self, labelled: LabelledSet) -> Iterator[Prediction]:
        records = self._read("alone", labelled)
        for example in labelled.examples:
            record = records[example.qid]
            matches = np.reshape(record["matches"], (-1, 3))
            yield Prediction(example.qid, np.array([record["first"]]), None, matches=matches)

    def in_library(self, labelled: LabelledSet) -> Iterator[Prediction]:
        records = self._read("library", labelled)
        for example in labelled.answerable:
            record = records[example.qid]
            is_own_video = record["vid"] == example.video
            yield _first_only(
                example, record["first"], is_own_video=is_own_video, is_match=record["is_match"]
            )

    def _read(self, mode: str, labelled: LabelledSet) -> dict[object, dict]:
        records = read_lines(FOLDER / RELEASE / f"{self.model}-{mode}.jsonl")
        return {record["qid"]: record for record in records if record["set"] == labelled.name}


@dataclass(frozen=True)
class Baseline:
    """Lists all its spans, in the video with the best frame. The score is that frame's cosine."""

    name: str
    spans: Callable[[VideoFeatures, QueryFeatures], Floats]
    has_threshold = False

    def alone(self, labelled: LabelledSet) -> Iterator[Prediction]:
        for example in labelled.examples:
            windows = self._windows(labelled.videos[example.video], labelled.queries[example.query])
            yield Prediction(example.qid, windows, None, matches=windows)

    def in_library(self, labelled: LabelledSet) -> Iterator[Prediction]:
        videos = labelled.videos
        for example in labelled.answerable:
            query = labelled.queries[example.query]
            best = max(videos, key=lambda name: _best_cosine(videos[name], query))
            first = self._windows(videos[best], query)[0].tolist()
            yield _first_only(example, first, is_own_video=best == example.video, is_match=True)

    def _windows(self, video: VideoFeatures, query: QueryFeatures) -> Floats:
        spans = self.spans(video, query)[:MATCHES_LISTED]
        return np.column_stack([spans, np.full(len(spans), _best_cosine(video, query))])


def _best_cosine(video: VideoFeatures, query: QueryFeatures) -> float:
    return float((video.embeddings @ query.embedding).max())


def _first_only(
    example: Example, moment: list[float], *, is_own_video: bool, is_match: bool
) -> Prediction:
    windows = np.array([moment])
    if not is_own_video:
        windows[:, :2] += _ELSEWHERE
    return Prediction(example.qid, windows, None, matches=windows if is_match else windows[:0])
