"""Indexes and searches one library. Every front end goes through this."""

import os
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from vidspan.api import notices
from vidspan.api.moment import Moment, Moments
from vidspan.api.request import Request
from vidspan.core.errors import warn
from vidspan.core.features import Curve, QueryFeatures
from vidspan.core.limits import MAX_RESULTS
from vidspan.core.progress import Progress
from vidspan.core.quality import Quality
from vidspan.encoders.model_ref import Encoders
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.library.catalogue.catalogue import StreamEntry
from vidspan.library.files.paths import VideoPath, catalogue_roots, display_names
from vidspan.library.indexing.indexer import Indexer, IndexStats
from vidspan.library.storage import LibraryStorage, LostStreamError
from vidspan.media.images import ImageSpec, Pixels
from vidspan.models.grounder import Grounder
from vidspan.models.similarity.image_query import ImageQueryGrounder
from vidspan.search.filters import in_time_order
from vidspan.search.pipeline import Searcher
from vidspan.search.scope import MissingFileError, Scope
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.registry import STREAMS, streams_for, streams_to_encode
from vidspan.streams.retriever import Candidate, Query
from vidspan.streams.spec import IndexOptions, Remark


class Model(NamedTuple):
    grounder: Grounder
    encoders: Encoders


class Engine:
    """Keeps the catalogue's listings and the vector indexes open between calls. Thread-safe."""

    def __init__(self, home: Path, progress: Progress) -> None:
        self.storage, self.progress = LibraryStorage(home.absolute()), progress
        self._scope = lru_cache(maxsize=8)(self._read_scope)

    def scope(self, within: Sequence[str] | None = None) -> Scope:
        """Returns the indexed videos at or under these paths, or all of them."""
        given, roots = (None, None) if within is None else (tuple(within), catalogue_roots(within))
        return self._scope(self.storage.catalogue.revision(), given, roots)

    def index(
        self,
        paths: Sequence[str],
        videos: Sequence[VideoPath],
        options: IndexOptions,
        progress: Progress,
        ray: str | None = None,
    ) -> IndexStats:
        """Indexes every stream of the `videos`, which are those found at or under the `paths`."""
        indexer = Indexer(
            self.storage, streams_to_encode(options), lambda why: warn(f"Skipped {why}")
        )
        stats = indexer.run(videos, catalogue_roots(paths), progress, ray)
        notices.warn_of(stats.notes)
        self.update_indexes(options.encoders, progress)
        return stats

    def update_indexes(self, encoders: Encoders, progress: Progress) -> None:
        streams = [s for s in streams_for(IndexOptions(encoders)) if s.has_rows]
        for encoder in dict.fromkeys(stream.encoder for stream in streams):
            sharing = [stream for stream in streams if stream.encoder == encoder]
            self.storage.update_index(sharing, lambda s: self.scope().index(s).entries, progress)

    def searchers(
        self, requests: Sequence[Request], model: Model, quality: Quality | None = None
    ) -> list[Searcher]:
        """Encodes the queries of requests that differ in nothing else, in batches."""
        first, encoded = requests[0], dict[str, QueryFeatures]()
        grounder = model.grounder if first.image is None else ImageQueryGrounder()
        read_image = None if first.image is None else partial(self._read_image, first)
        streams = streams_for(IndexOptions(model.encoders, quality), first.match)
        texts = [request.query or "" for request in requests]
        if len(texts) > 1 and first.match in FrameStream.matches:
            (encoder := vision_text.load_encoder(model.encoders.image)).prepare(self.progress)
            with self.progress.task(f"Encoding {len(texts)} queries"):
                encoded = dict(zip(texts, encoder.encode_queries(texts), strict=True))
        searchers = []
        for text in texts:
            query = Query(text, read_image, grounder.relevance, self.progress, encoded.get(text))
            retrievers = {s: make(s, query) for s in streams if (make := STREAMS[type(s)])}
            searchers.append(Searcher(retrievers, grounder))
        if any(retriever.grounding_query for retriever in retrievers.values()):
            grounder.prepare(self.progress)
        return searchers

    def search(self, request: Request, searcher: Searcher, scope: Scope) -> list[Candidate]:
        """Returns the request's page, or with `all` what each video gives by itself, unpaged."""
        scope = request.recorded.narrowed(scope)
        if not request.all:
            found = self._page(request, searcher, scope, request.page)
            return in_time_order(found) if request.sort == "time" else found
        found = []
        for video in self.progress.each("Searching each video", list(scope.each_video())):
            found += (moments := self._page(request, searcher, video, slice(MAX_RESULTS)))
            if len(moments) == MAX_RESULTS:
                warn(f"{moments[0].video.name}: only its best {MAX_RESULTS} moments are listed.")
        found = sorted(found, key=lambda moment: -moment.score)[request.offset :]
        return in_time_order(found) if request.sort == "time" else found

    def moments(
        self,
        requests: Sequence[Request],
        searchers: Sequence[Searcher],
        scope: Scope,
        problems: Sequence[str] = (),
    ) -> Moments:
        """Warns of `problems` and of gaps, searches, and returns the results' public form."""
        streams, first = list(searchers[0].retrievers), requests[0]
        notices.warn_of([*problems, *notices.causes_of_silence(streams, scope)])
        notices.warn_of(gaps := notices.gaps(streams, first, scope))
        scope, moments = first.recorded.narrowed(scope), list[Moment]()
        pairs, found_by = list(zip(requests, searchers, strict=True)), dict[Path, Searcher]()
        for request, searcher in self.progress.each("Searching", pairs) if pairs[1:] else pairs:
            for found in self.search(request, searcher, scope):
                moments.append(_public(found, request.query))
                found_by.setdefault(Path(found.video.name), searcher)

        def curve_of(video: Path) -> Curve | None:
            alone = scope.only(lambda path: Path(scope.names[path]) == video)
            return found_by.get(video, searchers[0]).curve(alone)

        remarks = [gap for gap in gaps if isinstance(gap, Remark)]
        return Moments(moments, curve_of, self.storage, remarks, is_batch=len(pairs) > 1)

    def _page(
        self, request: Request, searcher: Searcher, scope: Scope, page: slice
    ) -> list[Candidate]:
        """Runs the pipeline, and again without any video that turns out to be gone or damaged."""
        while True:
            try:
                keeps = request.recorded.keeps
                return searcher.search(scope, request.min_score, request.lengths, page, keeps)
            except MissingFileError:  # where one is missing, a whole drive may be
                scope = scope.without_missing()
            except LostStreamError as error:
                _warn_of_loss(error.entry, searcher, scope)
                scope = scope.without(error.entry)

    def _read_image(self, request: Request, spec: ImageSpec) -> Pixels:
        from vidspan.media import stills  # imports Pillow

        if request.at is None or not isinstance(request.image, Path):
            return stills.read_image(request.image or b"", spec)
        duration = self.storage.duration_of(request.image, FrameStream.kind)
        return stills.read_frame(request.image, request.at, spec, duration)

    def _read_scope(
        self, revision: str, given: tuple[str, ...] | None, roots: tuple[str, ...] | None
    ) -> Scope:
        listing = self.storage.catalogue.listing(roots)
        return Scope(self.storage, self.progress, listing, display_names(listing.files, given))


def _public(found: Candidate, query: str | None) -> Moment:
    return Moment(
        found.video.name,
        found.start,
        found.end,
        round(found.score, 4),
        found.matched,
        found.said,
        query,
        found.region,
        found.written,
        found.video.recording.time_at(found.start),
        found.video.recording.camera or None,
    )


def _warn_of_loss(lost: StreamEntry, searcher: Searcher, scope: Scope) -> None:
    indexes = list(map(scope.index, searcher.retrievers))
    video = next((v for i in indexes for v in i.videos.values() if v.content == lost.content), None)
    if video and os.path.exists(video.path):  # noqa: PTH110 (Path.exists may raise)
        is_needed = any(lost.key in index.videos for index in indexes)
        cause = "its stored features are damaged or missing"
        effect = "it is left out" if is_needed else "small things in it may be missed"
        warn(f"{video.name}: {cause}, so {effect}. Index it again.")
