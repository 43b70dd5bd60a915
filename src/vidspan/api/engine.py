"""Indexes and searches one library. Every front end goes through this."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidspan.api.gaps import without_remarks
from vidspan.api.notes import warn_of
from vidspan.api.request import Request
from vidspan.core.boundary import Boundary
from vidspan.core.errors import VidspanError, warn
from vidspan.core.features import QueryFeatures
from vidspan.core.limits import MAX_RESULTS
from vidspan.core.permissions import HOW_TO_SHARE
from vidspan.core.progress import Progress
from vidspan.core.quality import Quality
from vidspan.core.spans import Floats
from vidspan.encoders.model_ref import Encoders
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.library.catalogue.catalogue import CATALOGUE
from vidspan.library.catalogue.stream_table import StreamTable
from vidspan.library.files.paths import VideoPath, catalogue_roots, display_name
from vidspan.library.folder_list import given_paths
from vidspan.library.indexing.indexer import Indexer, IndexStats, OnPlan, OnSkip
from vidspan.library.storage import LibraryStorage, LostStreamError
from vidspan.media.images import WHOLE_FRAME, ImageSpec, Pixels, Region
from vidspan.models.grounder import Grounder
from vidspan.models.loading import ModelName, load_for_raw_video
from vidspan.models.similarity.image_query import ImageQueryGrounder, likeness
from vidspan.search.duplicates import Duplicates
from vidspan.search.fusing import best_first
from vidspan.search.pages import Page, page_of
from vidspan.search.pipeline import Limits, Searcher
from vidspan.search.recordings import recordings_in
from vidspan.search.scope import MissingFileError, Scope
from vidspan.streams.candidate import Candidate
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.regions.crops import padded
from vidspan.streams.registry import STREAMS, streams_for, streams_to_encode
from vidspan.streams.retriever import Query
from vidspan.streams.spec import IndexOptions, StreamSpec

_ReadImages = Callable[[ImageSpec], Sequence[Pixels]]


class Model(NamedTuple):
    grounder: Grounder
    encoders: Encoders

    @classmethod
    def load(cls, model: ModelName, encoder: ModelName) -> "Model":
        return cls(*load_for_raw_video(model, encoder))

    def searcher(
        self,
        text: str,
        streams: Sequence[StreamSpec],
        progress: Progress,
        *,
        read_images: _ReadImages | None = None,
        features: QueryFeatures | None = None,
    ) -> Searcher:
        """Prepares one query for some streams. `features` are its own, if it is encoded already."""
        grounder = self.grounder if text else ImageQueryGrounder()
        query = Query(text, read_images, partial(_relevance, grounder), progress, features)
        retrievers = {s: make(s, query) for s in streams if (make := STREAMS[type(s)])}
        if any(retriever.grounding_query for retriever in retrievers.values()):
            grounder.prepare(progress)
        return Searcher(retrievers, grounder)


def _relevance(grounder: Grounder, images: Floats, query: QueryFeatures) -> Floats:
    """Orders what a lookup found. A picture that comes with the sentence counts too."""
    relevance = grounder.relevance(images, query)
    if not (query.picture and query.text):
        return relevance
    return relevance / max(relevance.std(), 1e-6) + likeness(images, query.picture)


def warn_of_skip(video: VideoPath, why: str) -> None:
    warn(f"Skipped {why}")


class Engine:
    """Keeps the scopes and the vector indexes open between calls. Thread-safe."""

    def __init__(self, home: Path, progress: Progress, stores: Sequence[Path] = ()) -> None:
        """`stores` are other homes, which are searched too but never added to."""
        self.storage, self.progress = LibraryStorage(home.absolute()), progress
        self._others = tuple(map(_existing_store, stores))
        self.drafts: LibraryStorage | None = None  # of videos that are being encoded
        self._scope = lru_cache(maxsize=8)(self._read_scope)

    def scope(
        self,
        within: Sequence[str] | None = None,
        *,
        is_own: bool = False,
        is_confined: bool = False,
    ) -> Scope:
        """The indexed videos at or under these paths, or all: in every store, or only its own.

        A scope that `is_confined` has nothing that lies behind a link out of those paths.
        """
        given, roots = (None, None) if within is None else (tuple(within), catalogue_roots(within))
        storages = (self.storage,) if is_own else self._storages()
        revisions = tuple(storage.catalogue.revision() for storage in storages)
        return self._scope(storages, revisions, given, roots, is_confined)

    def revisions(self) -> list[str]:
        return [storage.catalogue.revision() for storage in self._storages()]

    def index(
        self,
        paths: Sequence[str],
        videos: Sequence[VideoPath],
        options: IndexOptions,
        progress: Progress,
        *,
        ray: str | None = None,
        on_plan: OnPlan | None = None,
        on_skip: OnSkip = warn_of_skip,
    ) -> IndexStats:
        """Indexes every stream of the `videos`, which are those found at or under the `paths`."""
        self.storage.check()
        indexer = Indexer(self.storage, streams_to_encode(options), on_skip)
        stats = indexer.run(videos, catalogue_roots(paths), progress, ray, on_plan)
        warn_of(without_remarks(stats.notes))
        self.update_indexes(options.encoders, progress)
        return stats

    def update_indexes(self, encoders: Encoders, progress: Progress) -> None:
        streams = [s for s in streams_for(IndexOptions(encoders)) if s.has_rows]
        for encoder in dict.fromkeys(stream.encoder for stream in streams):
            sharing = [stream for stream in streams if stream.encoder == encoder]
            self.storage.update_index(sharing, self._own_table, progress)

    def searchers(
        self, requests: Sequence[Request], model: Model, quality: Quality | None = None
    ) -> list[Searcher]:
        """Encodes the queries of requests that differ in nothing else, in batches."""
        first, encoded = requests[0], dict[str, QueryFeatures]()
        streams = streams_for(IndexOptions(model.encoders, quality), first.match)
        texts = [*(request.query or "" for request in requests), *first.exclude, first.then or ""]
        if len(batch := list(filter(None, texts))) > 1 and first.match in FrameStream.matches:
            (encoder := vision_text.load_encoder(model.encoders.image)).prepare(self.progress)
            with self.progress.task(f"Encoding {len(batch)} queries"):
                encoded = dict(zip(batch, encoder.encode_queries(batch), strict=True))

        def searcher(text: str, read_images: _ReadImages | None) -> Searcher:
            return model.searcher(
                text, streams, self.progress, read_images=read_images, features=encoded.get(text)
            )

        read_images = cache(partial(self._read_images, first)) if first.images else None
        excluded = tuple(searcher(text, None) for text in first.exclude)
        then = searcher(first.then, None) if first.then else None
        return [
            replace(searcher(request.query or "", read_images), excluded=excluded, then=then)
            for request in requests
        ]

    def search(
        self,
        request: Request,
        searcher: Searcher,
        scope: Scope,
        on_excluded: Callable[[Candidate], None] = lambda moment: None,
        *,
        will_be_checked: bool = False,
    ) -> Page:
        """Returns the request's page, or with `all` every match. The scope is narrowed already."""

        def in_order(limits: Limits, places: slice, within: Scope) -> list[Candidate]:
            moments = searcher.search(within, limits, on_excluded)
            return list(islice(moments, places.start, places.stop))

        def in_each(limits: Limits, places: slice, within: Scope) -> list[Candidate]:
            """One video or recording at a time, so that memory does not grow with them."""
            search = partial(in_order, limits, slice(places.stop))
            scopes = recordings_in(within, searcher.options).each()
            videos = self.progress.each("Searching each video", scopes)
            every = best_first(m for one in videos for m in self._surviving(search, searcher, one))
            duplicates = Duplicates(within, searcher.options)
            duplicates.notice(every)
            return list(duplicates.drop(every))[places]

        def take(limits: Limits, places: slice) -> list[Candidate]:
            search = partial(in_each if request.all else in_order, limits, places)
            return self._surviving(search, searcher, scope)

        limits = request.limits._replace(will_be_checked=will_be_checked)
        places = slice(request.offset, None) if request.all else request.page
        is_last = request.offset > 0 and request.page.stop >= MAX_RESULTS
        return page_of(take, limits, places, peeks=request.peeks and not is_last)

    def _surviving(
        self, search: Callable[[Scope], list[Candidate]], searcher: Searcher, scope: Scope
    ) -> list[Candidate]:
        """Searches, and again without any video that turns out to be gone or damaged."""
        has_looked = False
        while True:
            try:
                return search(scope)
            except MissingFileError:  # where one is missing, a whole drive may be
                for storage in scope.storages if has_looked else ():  # it contradicts itself
                    storage.catalogue.check(math.inf)
                scope, has_looked = scope.without_missing(), True
            except LostStreamError as error:
                _warn_of_loss(error, searcher, scope)
                scope = scope.without(error.entry)

    def _read_images(self, request: Request, spec: ImageSpec) -> list[Pixels]:
        from vidspan.media import stills  # imports Pillow

        video = request.images[0]
        if request.at is None or not isinstance(video, Path):
            return [stills.read_image(image, spec) for image in request.images]

        def region(aspect: float) -> Region:
            """A thing is cropped as the stored ones were."""
            return WHOLE_FRAME if request.box is None else padded(np.array(request.box), aspect)

        duration = self.storage.duration_of(video, FrameStream.kind)
        return [stills.read_frame(video, request.at, spec, duration, region)]

    def _storages(self) -> tuple[LibraryStorage, ...]:
        return self.storage, *self._others, *filter(None, [self.drafts])

    def _own_table(self, stream: StreamSpec) -> StreamTable:
        return self.scope(is_own=True).index(stream).tables[self.storage]

    def _read_scope(
        self,
        storages: tuple[LibraryStorage, ...],
        revisions: tuple[str, ...],
        given: tuple[str, ...] | None,
        roots: tuple[str, ...] | None,
        is_confined: bool,
    ) -> Scope:
        scope = Scope(storages, self.progress, roots, display_name(given))
        if not is_confined:
            return scope
        homes = (given_paths(s.store.home, s.catalogue.listing()) for s in storages)
        return scope.confined(Boundary.around(roots or chain.from_iterable(homes)))


def _existing_store(home: Path) -> LibraryStorage:
    if os.path.isdir(home) and not os.access(home, os.R_OK | os.X_OK):  # noqa: PTH112
        raise VidspanError(f"{home}: you may not read this store. {HOW_TO_SHARE}")
    if not os.path.isfile(home / CATALOGUE):  # noqa: PTH113 (Path.is_file may raise)
        raise VidspanError(
            f"{home}: this is not a store, as it has no {CATALOGUE}. Give a folder that was "
            "VIDSPAN_HOME when videos were indexed."
        )
    return LibraryStorage(home.absolute())


def _warn_of_loss(error: LostStreamError, searcher: Searcher, scope: Scope) -> None:
    lost = error.entry
    files = scope.merged(s.catalogue.copies(lost.content) for s in scope.storages).files
    if path := next(filter(os.path.exists, files), None):
        is_needed = any(lost.key in scope.index(stream).videos for stream in searcher.retrievers)
        cause, remedy = f"its stored features {error.cause}", error.remedy
        if not files[path].state.is_unchanged(path):
            cause = "it has changed since it was indexed, or is still being recorded"
            remedy = "Index it again when it is complete."
        effect = "it is left out" if is_needed else "small things in it may be missed"
        warn(f"{scope.name_of(path)}: {cause}, so {effect}. {remedy}")
