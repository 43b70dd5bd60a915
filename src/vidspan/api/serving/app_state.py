"""The state of one server, and its searches."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from vidspan.api import notices
from vidspan.api.engine import Engine
from vidspan.api.request import Request, check_query, optional_streams
from vidspan.api.serving.background import BackgroundIndexer
from vidspan.api.serving.model_registry import ModelRegistry
from vidspan.api.serving.previews import Previews
from vidspan.api.serving.query_images import QueryImages
from vidspan.api.serving.video_registry import VideoRegistry
from vidspan.core.errors import VidspanError
from vidspan.core.features import Curve
from vidspan.core.progress import Progress, stderr_progress
from vidspan.core.quality import Quality
from vidspan.datasets.annotations.labels import Entry, Span
from vidspan.datasets.fields import tidy
from vidspan.library.files.paths import find_videos
from vidspan.library.labels import Labels, Verdict
from vidspan.library.scratch import Scratch
from vidspan.library.store.feature_store import default_home
from vidspan.search.filters import in_time_order
from vidspan.search.pipeline import Searcher
from vidspan.streams.registry import streams_for
from vidspan.streams.retriever import Candidate
from vidspan.streams.spec import IndexOptions

__all__ = ["AppState", "Candidate", "Entry", "Settings", "in_time_order"]


@dataclass(frozen=True)
class Settings:
    paths: Sequence[str] = ()
    models: Sequence[str] = ()  # the first is the default
    encoder: str | None = None
    quality: Quality | None = None
    labels: Path | None = None
    upload_limit: int = 10**10  # bytes
    read_text: bool = False
    listen: bool = False
    stores: Sequence[Path] = ()


class AppState:
    """The state that all request threads share. The constructor validates the settings."""

    def __init__(self, settings: Settings) -> None:
        self.settings, home = settings, default_home()
        self.engine = Engine(home, stderr_progress(), settings.stores)
        self.uploads = home / "uploads"
        self.labels = Labels(settings.labels or home / "labels.jsonl")
        self.labels.entries()
        find_videos(settings.paths, may_be_empty=lambda folder: True)
        self.models = ModelRegistry(settings.models, settings.encoder, home / "models")
        encoders = self.models.encoders
        self.videos = VideoRegistry(self.engine, encoders, settings.paths, self.uploads)
        self.scratch, self.images = Scratch(home), QueryImages(encoders)
        self.previews = Previews(self.scratch.folder / "previews")
        self.background = BackgroundIndexer(self._index)
        self._searcher = lru_cache(maxsize=64)(self.engine.searchers)  # for later pages and curves

    def look_for_changes(self) -> None:
        uploads = [str(self.uploads)] if self.uploads.is_dir() else []
        self.background.add([*self.settings.paths, *uploads])

    def close(self) -> None:
        self.background.stop()
        self.scratch.close()
        self.labels.tidy()

    def search(
        self, requests: Sequence[Request], model: str | None, folder: str | None, video: str | None
    ) -> list[list[Candidate]]:
        """Returns the moments of each request. They differ only in their queries."""
        scope = requests[0].recorded.narrowed(self.videos.scope(folder, video))
        if len(requests) > 1:
            searchers = self.engine.searchers(requests, self.models.get(model))
        else:
            searchers = [self._searcher_for(requests[0], model)]
        return [self.engine.search(*pair, scope) for pair in zip(requests, searchers, strict=True)]

    def gaps(self, request: Request, folder: str | None, video: str | None) -> list[str]:
        """Says which videos the request cannot cover."""
        streams = streams_for(IndexOptions(self.models.encoders), request.match)
        scope = self.videos.scope(folder, video)
        return notices.gaps(streams, request, scope, request.recorded.narrowed(scope))

    def hints(self, request: Request) -> list[str]:
        return notices.hints([request])

    def curve(self, request: Request, model: str | None, video: str) -> Curve:
        scope = self.videos.scope(video=video)
        curve = self._searcher_for(request, model).curve(scope)
        assert curve
        return curve

    def label(
        self, video: str, query: str, span: Span, verdict: Verdict | None, instead_of: Span | None
    ) -> Entry:
        check_query(query)
        served = self.videos.get(video)
        start, end = (round(min(time, served.duration), 6) for time in span)
        if start >= end:
            raise VidspanError("A moment starts within its video, and ends after it starts.")
        about = Entry(served.content, tidy(query), str(served.path), served.duration)
        return self.labels.set(about, (start, end), verdict, instead_of)

    def _searcher_for(self, request: Request, model: str | None) -> Searcher:
        query = Request(request.query, request.image, request.at, request.match)
        query = replace(query, exclude=request.exclude, then=request.then)
        return self._searcher((query,), self.models.get(model))[0]

    def _index(self, paths: Sequence[str], progress: Progress) -> list[str]:
        requested = optional_streams(read_text=self.settings.read_text, listen=self.settings.listen)
        options = IndexOptions(self.models.encoders, self.settings.quality, requested=requested)
        paths = list(filter(os.path.exists, paths))
        stats = self.engine.index(paths, find_videos(paths, lambda _: True), options, progress)
        self.labels.follow({video.content: str(video.path) for video in self.videos.all()})
        return list(stats.skipped.values())
