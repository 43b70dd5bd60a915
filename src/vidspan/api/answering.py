"""Runs searches, and gives each result its notes. Every front end gets its answers here."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vidspan.api import gaps
from vidspan.api.engine import Engine
from vidspan.api.moment import Moment, Moments, Source
from vidspan.api.notes import Note, Remedies, warn_of
from vidspan.api.request import Request
from vidspan.core.errors import collecting_warnings, warn
from vidspan.core.features import Curve
from vidspan.search.coverage import Coverage, survey
from vidspan.search.filters import in_time_order
from vidspan.search.pipeline import Searcher
from vidspan.search.scope import MissingFileError, Scope
from vidspan.streams.retriever import Candidate


class Answer(NamedTuple):
    request: Request
    searcher: Searcher
    found: list[Candidate]
    notes: list[Note]

    def page(self, size: int | None, sort: str) -> list[Candidate]:
        """The best `size` moments, by score or by time."""
        return in_time_order(self.found[:size]) if sort == "time" else self.found[:size]

    def worded_notes(self, remedies: Remedies | None = None) -> list[str]:
        return list(dict.fromkeys(note.worded(remedies) for note in self.notes))


def answers(
    engine: Engine,
    requests: Sequence[Request],
    searchers: Sequence[Searcher],
    scope: Scope,
    *,
    warnings: Sequence[str] = (),
    coverage: Coverage | None = None,
) -> list[Answer]:
    """Answers requests that differ only in their queries.

    Args:
        warnings: Those that were given while preparing for them.
        coverage: What is known to be left out. By default the files are surveyed.
    """
    streams, first = list(searchers[0].retrievers), requests[0]
    coverage = coverage or survey(scope)
    passing = first.recorded.narrowed(scope)
    shared = [
        *gaps.left_out(coverage, scope),
        *gaps.damaged(streams, passing),
        *(Note(doubt, is_warning=True) for doubt in first.recorded.doubts(scope)),
        *gaps.lacking(streams, first.match, passing, coverage),
    ]
    with collecting_warnings(given := list(warnings)):
        warn_of(text for text in gaps.causes_of_silence(streams, scope) if text not in warnings)

    results = []
    for request, searcher in engine.progress.each(
        "Searching", [*zip(requests, searchers, strict=True)]
    ):
        excluded = list[Candidate]()
        with collecting_warnings(during := list[str]()):
            found = engine.search(request, searcher, passing, on_excluded=excluded.append)
        notes = [
            *map(Note, given),
            *shared,
            *gaps.hints(request, is_denial=searcher.is_denial),
            *gaps.exclusions(excluded),
            *map(Note, during),
            *gaps.doubtful_quotes(found, streams, passing),
        ]
        results.append(Answer(request, searcher, found, notes))
    return results


def as_moments(results: Sequence[Answer], scope: Scope) -> Moments:
    """Returns the public form of the answers, and warns of the notes that deserve it."""
    notes = dict.fromkeys(note for answer in results for note in answer.notes)
    for note in notes:
        if note.is_warning:
            warn(note.worded())
    return Moments(
        (moment for answer in results for moment in _moments_of(answer, scope)),
        notes={answer.request.query: answer.worded_notes() for answer in results},
    )


def _moments_of(answer: Answer, scope: Scope) -> list[Moment]:
    videos = {Path(found.video.name): found.video for found in answer.found}

    def curve_of(video: Path) -> Curve | None:
        with suppress(MissingFileError):
            return answer.searcher.curve(scope.video(videos[video]))
        return None

    source = Source(curve_of=curve_of, storage=scope.storages[0])
    return [source.adopt(as_moment(found, answer.request.query)) for found in answer.found]


def as_moment(found: Candidate, query: str | None) -> Moment:
    return Moment(
        video=found.video.name,
        start=found.start,
        end=found.end,
        score=round(found.score, 4),
        matched=found.matched,
        said=found.said,
        query=query,
        region=found.region,
        written=found.written,
        recorded=found.video.recording.time_at(found.start),
        camera=found.video.recording.camera or None,
        copies=found.video.copies,
        peak=found.best_time,
    )
