"""Runs searches, and gives each result its notes. Every front end gets its answers here."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vidspan.api import gaps
from vidspan.api.engine import Engine
from vidspan.api.moment import Moment, Moments, Part, Source
from vidspan.api.notes import Note, Remedies, warn_of
from vidspan.api.request import Request
from vidspan.api.teaching import taught
from vidspan.core.errors import collecting_warnings, warn
from vidspan.core.features import Curve
from vidspan.search.coverage import Coverage, survey
from vidspan.search.filters import in_time_order
from vidspan.search.pages import Page
from vidspan.search.pipeline import Searcher
from vidspan.search.scope import MissingFileError, Scope
from vidspan.search.verifying import SecondLook
from vidspan.streams.candidate import Candidate


@dataclass
class Answer:
    """One query's result. Its moments and notes change as its `checks` are run."""

    request: Request
    searcher: Searcher
    page: Page
    second_look: SecondLook | None
    excluded: list[Candidate]  # on the way to this page
    search_notes: list[Note]

    def checks(self) -> Iterator[Candidate]:
        """Has the verifier check the page, and yields each moment as it then is."""
        if not ((look := self.second_look) and (query := self.request.query)):
            return
        checks = self.page.checks(look, query, self.request.exclude)
        for _ in look.progress.each("Checking moments", self.page.candidates):
            yield next(checks)

    @property
    def found(self) -> list[Candidate]:
        return self.best(None, self.request.sort)

    def best(self, count: int | None, sort: str) -> list[Candidate]:
        """The best `count` moments, by score or by time."""
        moments = self.page.moments()[:count]
        return in_time_order(moments) if sort == "time" else moments

    @property
    def notes(self) -> list[Note]:
        return [
            *self.search_notes,
            *gaps.exclusions(self.excluded, self.page),
            *(gaps.of_second_look(self.second_look, self.page) if self.second_look else ()),
        ]

    def worded_notes(self, remedies: Remedies | None = None) -> list[str]:
        return list(dict.fromkeys(note.worded(remedies) for note in self.notes))


def checked(results: list[Answer]) -> list[Answer]:
    for answer in results:
        deque(answer.checks(), maxlen=0)
    return results


def answers(
    engine: Engine,
    requests: Sequence[Request],
    searchers: Sequence[Searcher],
    scope: Scope,
    second_look: SecondLook | None,
    *,
    warnings: Sequence[str] = (),
    coverage: Coverage | None = None,
) -> list[Answer]:
    """Answers requests that differ only in their queries. They are yet to be `checked`.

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
        *gaps.of_recording_filter(first.recorded, scope, passing),
        *gaps.without_tracks(first, searchers[0].options, passing),
        *gaps.lacking(streams, first.match, passing, coverage),
    ]
    with collecting_warnings(given := list(warnings)):
        warn_of(text for text in gaps.causes_of_silence(streams, scope) if text not in warnings)

    results = []
    for request, searcher in engine.progress.each(
        "Searching", [*zip(requests, searchers, strict=True)]
    ):
        excluded = list[Candidate]()
        searcher, learnt = taught(searcher, request.sentence, request.labels, scope)
        with collecting_warnings(during := list[str]()):
            page = engine.search(
                request, searcher, passing, excluded.append, will_be_checked=bool(second_look)
            )
        notes = [
            *map(Note, given),
            *learnt,
            *shared,
            *gaps.hints(request, is_denial=searcher.is_denial),
            *map(Note, during),
            *gaps.caveats(page.moments()),
            *gaps.doubtful_quotes(page.moments(), streams, passing),
        ]
        results.append(Answer(request, searcher, page, second_look, excluded, notes))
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
    own, parts = found.own_part, found.parts
    return Moment(
        video=found.video.name,
        start=own.start,
        end=own.end,
        score=round(found.score, 4),
        matched=found.matched,
        said=found.said,
        query=query,
        region=found.region,
        written=found.written,
        recorded=found.video.recording.time_at(own.start),
        camera=found.video.recording.camera or None,
        copies=found.video.copies,
        peak=found.best_time,
        verified=found.is_verified,
        accepted=found.is_accepted,
        parts=tuple(Part(p.video.name, p.start, p.end) for p in parts) if parts[1:] else (),
    )
