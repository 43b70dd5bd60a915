"""The state of one server, and its searches."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from cachetools import FIFOCache

from vidspan.api import gaps
from vidspan.api.answering import Answer, answers
from vidspan.api.engine import Engine
from vidspan.api.request import Request, optional_streams
from vidspan.api.verification import Verification
from vidspan.core.errors import ConflictError, NotFoundError, VidspanError, collecting_warnings
from vidspan.core.features import Curve
from vidspan.core.limits import MAX_SELECTS
from vidspan.core.progress import SILENT, Stoppable, stderr_progress
from vidspan.core.quality import Quality
from vidspan.library import maintenance
from vidspan.library.files.scanning import check_paths
from vidspan.library.labels import Labels
from vidspan.library.scratch import Scratch
from vidspan.library.selects import Collection, Select, Selects
from vidspan.library.store.feature_store import default_home
from vidspan.search import browsing
from vidspan.search.pipeline import Searcher
from vidspan.search.scope import MissingFileError
from vidspan.streams.candidate import Candidate, Part
from vidspan.streams.spec import IndexOptions
from vidspan.web.state.drafts import Drafts
from vidspan.web.state.file_states import ServedFile, file_states
from vidspan.web.state.indexing import Indexing
from vidspan.web.state.jobs import Job, Jobs
from vidspan.web.state.labelling import Labelling
from vidspan.web.state.model_registry import ModelRegistry
from vidspan.web.state.previews import Previews
from vidspan.web.state.query_images import QueryImages
from vidspan.web.state.training import train_model
from vidspan.web.state.video_registry import VideoRegistry, id_of

__all__ = ["AppState", "Candidate", "Collection", "Encoded", "Part", "Select", "Settings"]


@dataclass(frozen=True)
class Settings:
    paths: Sequence[str] = ()
    models: Sequence[str] = ()  # the first is the default
    encoder: str | None = None
    verify: str | None = None
    verify_model: str | None = None
    quality: Quality | None = None
    labels: Path | None = None
    upload_limit: int = 10**10  # bytes
    read_text: bool = False
    listen: bool = False
    stores: Sequence[Path] = ()
    watch: bool = False


class Encoded(NamedTuple):
    requests: Sequence[Request]
    searchers: Sequence[Searcher]
    warnings: list[str]


class AppState:
    """The state that all request threads share. The constructor validates the settings."""

    def __init__(self, settings: Settings) -> None:
        self.settings, home = settings, default_home()
        self._requests = Stoppable(stderr_progress()), Stoppable(SILENT)  # searches and previews
        self.engine = Engine(home, self._requests[0], settings.stores)
        self.uploads, self.selects = home / "uploads", Selects(home / "selects")
        self.labels = Labels(settings.labels or home / "labels.jsonl")
        self.labels.entries()
        check_paths(settings.paths)
        self.verification = Verification(settings.verify, settings.verify_model)
        self.models = ModelRegistry(settings.models, settings.encoder, home / "models")
        encoders = self.models.encoders
        self.videos = VideoRegistry(self.engine, encoders, settings.paths, self.uploads)
        self.scratch, self.images = Scratch(home), QueryImages(encoders)
        self.previews = Previews(self.scratch.folder / "previews", self._requests[1])
        self.labelling, self.jobs = Labelling(self.labels, self.videos), Jobs()
        requested = optional_streams(read_text=settings.read_text, listen=settings.listen)
        self._options = IndexOptions(encoders, settings.quality, requested=requested)
        drafts = Drafts(self.engine, self.scratch.folder / "drafts", self._options)
        self.indexing = Indexing(
            self.engine, self.videos, self.labels, self.jobs, drafts, self._options
        )
        self.videos.on_missing = self.indexing.look_for
        self.removed_selects = FIFOCache[str, Select](MAX_SELECTS)  # by id, for an undo
        self.instance = secrets.token_hex(8)  # tells a client that the server was restarted
        self._searcher = lru_cache(maxsize=64)(self.engine.searchers)  # for later pages and curves

    def start(self) -> None:
        self.labels.export_or_warn()  # a crash may have come between a save and its export
        if self.settings.watch:
            self.indexing.watch()
        elif paths := [*self.settings.paths, *[str(self.uploads)] * self.uploads.is_dir()]:
            self.indexing.look_for_changes(paths)

    def close(self) -> None:
        self.videos.on_missing = lambda path: None
        for progress in self._requests:
            progress.stop()
        self.indexing.close()
        self.models.workers.close()
        self.scratch.close()
        self.labels.export_or_warn()

    def revisions(self) -> dict[str, str]:
        """A token for each thing that a client shows, which changes when it does."""
        library = self.engine.revisions(), len(self.videos.missing), len(self.indexing.found)
        states = {
            "library": (library, self.models.state()),
            "labels": self.labels.state(),
            "selects": self.selects.state(),
        }
        return {k: hashlib.sha256(ascii(v).encode()).hexdigest()[:16] for k, v in states.items()}

    def files(self) -> list[ServedFile]:
        scope, found = self.videos.scope(), self.indexing.found.copy()
        return file_states(scope, found, self.videos.partial(scope), self._options)

    def file(self, file_id: str) -> ServedFile:
        if found := next((file for file in self.files() if id_of(file.path) == file_id), None):
            return found
        raise NotFoundError("The library has no such file.")

    def unindexed(self) -> list[Path]:
        """The served videos that indexing has not reached, whether or not a scan has seen them."""
        known = self.videos.scope().usable
        return [Path(path) for path in self.indexing.on_disk() if path not in known]

    def is_upload(self, file: ServedFile) -> bool:
        return Path(file.path).parent == self.uploads.resolve()

    def remove_upload(self, file: ServedFile) -> None:
        """Deletes it and its features. Its labels and selects stay."""
        if not self.is_upload(file):
            raise VidspanError(
                f"{file.title} was not uploaded, so it is not the server's to delete."
            )
        with self.indexing.without(file.path):
            Path(file.path).unlink(missing_ok=True)
        maintenance.forget(self.engine.storage, [file.path])

    def train(self, *, complete: bool) -> Job:
        if not any(entry.accepted for entry in self.labels.entries()):
            raise VidspanError("There is nothing to train on. Accept some moments first.")
        if self.jobs.unfinished("train"):
            raise ConflictError("A model is being trained already. Wait for it, or cancel it.")
        self.labels.export()

        def work(job: Job) -> object:
            (out := self.models.next_run()).mkdir(parents=True)  # another server takes the next
            arguments = self.models.training_arguments(self.labels, complete=complete)
            return train_model(job, arguments, out)

        return self.jobs.start(Job("train", "Training on your labels"), work)

    def encode(self, requests: Sequence[Request], model: str | None) -> Encoded:
        """Encodes requests that differ only in their queries."""
        with collecting_warnings(warnings := list[str]()):
            if len(requests) > 1:
                searchers = self.engine.searchers(requests, self.models.get(model))
            else:
                searchers = [self._searcher_for(requests[0], model)]
        return Encoded(requests, searchers, warnings)

    def search(
        self,
        encoded: Encoded,
        folder: str | None,
        video: str | None,
        *,
        verify: bool,
        labels: bool,
    ) -> list[Answer]:
        """The answers are yet to be checked."""
        scope = self.videos.scope(folder, video)
        partial = gaps.partial_results(len(self.videos.partial(scope)))
        requests, searchers, warnings = encoded
        if labels:
            requests = [replace(r, labels=self.labelling.on(r.sentence)) for r in requests]
        look, progress = None, self.engine.progress
        if verify:
            look = self.verification.second_look(requests[0], searchers[0].grounder, progress)
        results = answers(self.engine, requests, searchers, scope, look, warnings=warnings)
        return [replace(one, search_notes=partial + one.search_notes) for one in results]

    def curve(self, request: Request, model: str | None, video: str) -> Curve:
        scope = self.videos.scope(video=video)
        curve = self._searcher_for(request, model).curve(scope)
        assert curve
        return curve

    def outline(self, video: str) -> list[list[browsing.Item]]:
        scope, path = self.videos.scope(), str(self.videos.get(video).path)
        own = browsing.video_at(scope, path, self._options)
        try:
            return browsing.outline(scope, own, self._options)
        except MissingFileError:  # another file of its recording has gone
            return browsing.outline(scope.without_missing(), own, self._options)

    def _searcher_for(self, request: Request, model: str | None) -> Searcher:
        query = Request(request.query, request.images, request.at, request.box, request.match)
        query = replace(query, exclude=request.exclude, then=request.then)
        return self._searcher((query,), self.models.get(model))[0]
