"""Indexing and searching over one home, with what was loaded kept for the next call."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from vidspan.api.moment import Moment, Moments, Origin
from vidspan.api.request import Request
from vidspan.core.errors import warn
from vidspan.core.features import Curve, QueryFeatures, unit_length
from vidspan.core.limits import MAX_RESULTS
from vidspan.core.progress import Progress
from vidspan.core.quality import Quality
from vidspan.encoders import encoder as encoding
from vidspan.encoders import meaning
from vidspan.encoders.source import Encoders
from vidspan.library.holdings import Holdings, LostStreamError
from vidspan.library.indexing import Indexing, Tally, Wanted
from vidspan.library.places import Place, names_within, roots_of
from vidspan.library.store import picture_names
from vidspan.models.grounder import Grounder
from vidspan.models.likeness import LikenessGrounder
from vidspan.search.candidate import Candidate
from vidspan.search.ranking import ranked, together
from vidspan.search.scope import Scope
from vidspan.search.seen import Seeing


@dataclass(frozen=True, eq=False)
class Model:
    grounder: Grounder
    encoders: Encoders


def as_moment(found: Candidate, query: str | None) -> Moment:
    name, score = found.video.name, round(found.score, 4)
    return Moment(name, found.start, found.end, score, found.matched, found.said, query)


class _MissingFileError(Exception):
    """A video that was found is no longer as it was indexed."""


class Engine:
    """Threads may share it."""

    def __init__(self, home: Path, progress: Progress) -> None:
        self.holdings, self.progress = Holdings(home.absolute(), progress), progress
        self._scope = lru_cache(maxsize=8)(self._read_scope)

    def scope(self, encoders: Encoders, within: Sequence[str] | None = None) -> Scope:
        """What the catalogue has at or under these paths, or all of it."""
        given = None if within is None else tuple(within)
        roots = None if within is None else roots_of(within)
        return self._scope(self.holdings.catalogue.revision(), encoders, given, roots)

    def scope_of(
        self,
        encoders: Encoders,
        quality: Quality | None,
        within: Sequence[str],
        names: Mapping[str, str],
    ) -> Scope:
        """Just these files, which lie within those paths."""
        listing = self.holdings.catalogue.listing(roots_of(within))
        return Scope(listing, names, picture_names(encoders.picture, quality))

    def index(
        self,
        given: Sequence[str],
        places: Sequence[Place],
        wanted: Wanted,
        progress: Progress,
        ray: str | None = None,
    ) -> Tally:
        """The places are those that the given paths stand for."""
        indexing = Indexing(self.holdings, wanted, progress, lambda why: warn(f"Skipped {why}"))
        tally = indexing.run(places, roots_of(given), ray)
        if wanted.encoders:
            self.update_indexes(wanted.encoders, progress)
        return tally

    def update_indexes(self, encoders: Encoders, progress: Progress) -> None:
        update = self.holdings.update_index
        update(encoders.picture, lambda: self.scope(encoders).seen.streams, progress)
        update(meaning.SOURCE, lambda: self.scope(encoders).said.streams, progress)

    def search(
        self,
        request: Request,
        scope: Scope,
        model: Model,
        seeing: Seeing | None,
        *,
        is_fresh: bool = False,
    ) -> list[Candidate]:
        """`is_fresh` says that the files were just looked at."""
        hearing = None
        if request.is_for_said and scope.said.streams:
            from vidspan.search.said import Hearing  # the readers of subtitles are slow to import

            hearing = Hearing(self.holdings, request.query or "")

        def candidates(count: int) -> list[Candidate]:
            seen = seeing.candidates(scope.seen, count) if seeing else []
            found = together(seen, hearing.candidates(scope.said, count)) if hearing else seen
            files = {candidate.video.file for candidate in found}
            if not (is_fresh or all(file.state.holds_for(file.path) for file in files)):
                raise _MissingFileError
            return found

        lowest = request.min_score
        if lowest is None:
            lowest = (seeing.grounder if seeing else model.grounder).min_score
        while True:
            try:
                results = ranked(candidates, lowest, request.lengths)
                return list(
                    islice(results, request.offset, min(request.offset + request.top, MAX_RESULTS))
                )
            except _MissingFileError:  # where one is missing, a whole drive may be
                scope, is_fresh = scope.without_missing(), True
            except LostStreamError as error:
                scope = self._without(scope, error)

    def moments(
        self, request: Request, scope: Scope, model: Model, seeing: Seeing | None, *, is_fresh: bool
    ) -> Moments:
        """The search as users get it."""

        def curve_of(video: Path) -> Curve | None:
            keys = (key for key, own in scope.seen.videos.items() if Path(own.name) == video)
            key = next(keys, None)
            return seeing.curve(scope.seen, key) if seeing and key is not None else None

        found = self.search(request, scope, model, seeing, is_fresh=is_fresh)
        return Moments(
            (as_moment(own, request.query) for own in found), Origin(self.holdings, curve_of)
        )

    def seeing(self, request: Request, model: Model) -> Seeing | None:
        if not request.is_for_seen:
            return None
        encoder = encoding.encoder_for(model.encoders.picture)
        encoder.prepare(self.progress)
        if request.image is None:
            (query,) = encoder.encode_queries([request.query or ""])
            model.grounder.prepare(self.progress)
            return Seeing(self.holdings, model.encoders, model.grounder, query)
        from vidspan.media import stills  # imports Pillow

        if request.at is None or isinstance(request.image, bytes):
            picture = stills.read_picture(request.image, encoder.framing)
        else:
            duration = self.holdings.duration_of(request.image)
            picture = stills.read_frame(request.image, request.at, encoder.framing, duration)
        query = QueryFeatures(unit_length(encoder.pictures().submit(picture).result()))
        return Seeing(self.holdings, Encoders(model.encoders.picture), LikenessGrounder(), query)

    def _read_scope(
        self,
        revision: str,
        encoders: Encoders,
        within: tuple[str, ...] | None,
        roots: tuple[str, ...] | None,
    ) -> Scope:
        listing = self.holdings.catalogue.listing(roots)
        names = names_within(listing.files, within)
        return Scope(listing, names, picture_names(encoders.picture, None))

    def _without(self, scope: Scope, error: LostStreamError) -> Scope:
        video = (scope.seen.videos | scope.said.videos)[error.stream.key]
        if os.path.exists(video.file.path):  # noqa: PTH110 (Path.exists may raise)
            warn(
                f"{video.name}: what is stored of it is damaged or gone, so it is left out. "
                "Indexing it again mends that."
            )
        return scope.without(error.stream)
