"""`vidspan.Library` and the results of its methods."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from vidspan.api import arrays
from vidspan.api.answering import answers, as_moments, checked
from vidspan.api.engine import Engine, Model
from vidspan.api.moment import Moments
from vidspan.api.request import (
    Images,
    Queries,
    When,
    Zone,
    optional_streams,
    parse_quality,
    requests_with,
)
from vidspan.api.verification import Verification
from vidspan.api.watching import Watcher
from vidspan.core.errors import VidspanError, collecting_warnings, excerpt
from vidspan.core.progress import Progress, stderr_progress
from vidspan.core.spans import Floats
from vidspan.encoders.model_ref import DEFAULT_TRANSCRIBER, resolve
from vidspan.library import inventory, maintenance
from vidspan.library.catalogue.catalogue import FileEntry
from vidspan.library.files.paths import (
    PathLike,
    Paths,
    catalogue_roots,
    path_list,
)
from vidspan.library.files.scanning import Scan, check_paths, checked_scan
from vidspan.library.files.watching import Snapshot
from vidspan.library.indexing.indexer import IndexStats, OnSkip
from vidspan.library.store.feature_store import default_home
from vidspan.search.scope import Scope
from vidspan.streams.registry import streams_for
from vidspan.streams.spec import IndexOptions
from vidspan.streams.speech.stream import SpeechStream


@dataclass(frozen=True)
class IndexSummary:
    encoded: int
    recognised: int
    """Moved, renamed or copied, so their features were stored already."""
    unchanged: int
    removed: int
    """Deleted since they were indexed."""
    skipped: dict[str, str]
    """Each file that cannot be used, with the reason."""
    passed_over: dict[str, int] = field(default_factory=dict)
    """The number of files in the folders that are not taken for videos or subtitles, by suffix."""
    bins: list[str] = field(default_factory=list)
    """The recycle and snapshot folders, which are not entered."""


def summarise(stats: IndexStats, found: Scan) -> IndexSummary:
    return IndexSummary(
        encoded=stats.encoded,
        recognised=stats.recognised,
        unchanged=stats.unchanged,
        removed=stats.removed,
        skipped={p.name: why.removeprefix(f"{p.name}: ") for p, why in stats.skipped.items()},
        passed_over=dict(found.others.most_common()),
        bins=[folder for walked in found.walks.values() for folder in walked.bins],
    )


@dataclass(frozen=True)
class StoredVideo:
    path: str
    status: str
    """"ready", "changed", "deleted", "offline" if its drive is not there, or "skipped"."""
    duration: float
    """Seconds."""
    lines: int
    """The number of lines of speech."""
    size: int
    """The bytes of its features, which its copies share."""
    problem: str | None
    """Why it was skipped, what is damaged in it, or what of its speech could not be read."""


def stored_videos(scope: Scope) -> list[StoredVideo]:
    listing, store = scope.listing(), scope.storages[0].store
    deleted = inventory.deleted_in(listing)

    def describe(file: FileEntry) -> StoredVideo:
        entries = listing.streams.get(file.content, {}).values()
        is_deleted = file.path in deleted
        return StoredVideo(
            file.path,
            status="deleted" if is_deleted else inventory.status_of(file, store.fingerprints),
            duration=max((entry.seconds for entry in entries), default=0.0),
            lines=lines.rows if (lines := listing.linked(file, SpeechStream.kind)) else 0,
            size=inventory.size_of(store.folder_of(file.content)) if file.content else 0,
            problem=inventory.problem_of(file, listing),
        )

    return list(map(describe, listing.files.values()))


class Library:
    """Videos that were indexed, to be searched together. Models stay loaded between calls.

    It is thread-safe, and any number of processes may use the same home.

    Args:
        home: The library's folder. The default is `VIDSPAN_HOME`, or the user's data folder.
        model: As in `find`.
        encoder: As in `find`.
        progress: Whether to show progress on standard error.
        stores: The homes of other libraries. `search` covers them too, and nothing else does.
    """

    def __init__(
        self,
        home: PathLike | None = None,
        *,
        model: PathLike | None = None,
        encoder: PathLike | None = None,
        progress: bool = True,
        stores: Paths = (),
    ) -> None:
        folder = default_home() if home is None else Path(path_list(home)[0]).expanduser()
        others = [Path(store).expanduser() for store in (path_list(stores) if stores else ())]
        self._engine = Engine(folder, stderr_progress(progress), others)
        self._choice = model, encoder

    @property
    def home(self) -> Path:
        return self._engine.storage.store.home

    def index(
        self,
        path: Paths,
        *,
        quality: str | None = None,
        transcribe: bool | PathLike = False,
        read_text: bool = False,
        listen: bool = False,
        ray: str | None = None,
    ) -> IndexSummary:
        """Encodes what is new or changed, with its subtitles. Bad files cause warnings.

        Args:
            path: A video, a folder of videos, or several of either.
            quality: As in `find`.
            transcribe: Whether to transcribe videos that have no subtitles, or the name or folder
                of the Whisper model to do it with.
            read_text: Whether to read the text on screen. It needs the `ocr` extra.
            listen: Whether to encode the sounds.
            ray: The address of a Ray cluster to do the work, whose machines share the videos and
                the home.
        """
        engine, paths = self._engine, path_list(path)
        options = self._options(
            quality=quality, transcribe=transcribe, read_text=read_text, listen=listen
        )
        found = checked_scan(
            paths, may_be_empty=lambda folder: bool(engine.scope([folder], is_own=True).states)
        )
        return summarise(
            engine.index(paths, found.videos, options, engine.progress, ray=ray), found
        )

    def search(
        self,
        query: Queries = None,
        *,
        within: Paths | None = None,
        image: Images = None,
        at: float | None = None,
        match: str = "seen",
        top: int = 5,
        offset: int = 0,
        min_score: float | None = None,
        min_length: float | None = None,
        max_length: float | None = None,
        all: bool = False,
        sort: str = "score",
        after: When = None,
        before: When = None,
        camera: str | None = None,
        exclude: Queries = None,
        then: str | None = None,
        then_within: float | None = None,
        zone: Zone = None,
        moving: str | None = None,
        labels: PathLike | None = None,
        verify: PathLike | bool | None = None,
        verify_model: str | None = None,
    ) -> Moments:
        """Searches the indexed videos. New files are named in the `notes`, and not indexed.

        Args:
            within: Searches only these videos or folders. The other arguments are as in `find`.
        """
        requests = requests_with(query, locals())
        verification = Verification(verify, verify_model)
        given = None if within is None else path_list(within)
        scope, streams = self._engine.scope(given), streams_for(IndexOptions(self._model.encoders))
        if not any(scope.index(stream).videos for stream in streams):
            where = f"in {', '.join(map(excerpt, given))}" if given else f"in {self.home}"
            raise VidspanError(
                f"No video is indexed {where} with this encoder. Give a video or a folder to "
                "`vidspan find`, or run `vidspan index` first."
            )
        with collecting_warnings(warnings := list[str]()):
            searchers = self._engine.searchers(requests, self._model)
        look = verification.second_look(requests[0], self._model.grounder, self._engine.progress)
        results = answers(self._engine, requests, searchers, scope, look, warnings=warnings)
        return as_moments(checked(results), scope)

    def curve(self, query: str, video: PathLike) -> tuple[Floats, Floats]:
        """Returns how well each part of an indexed video matches, as timelines draw it.

        Returns:
            Edges in seconds, of shape (clips + 1,), and values from 0 to 1, of shape (clips,).
            The values are relative to the video's best clip, so they are not probabilities.
        """
        return arrays.curve(self._engine, self._model, query, video)

    def video_embeddings(self, video: PathLike) -> tuple[Floats, Floats]:
        """Returns the stored frames of an indexed video. They are not evenly spaced.

        Returns:
            Times in seconds, of shape (frames,), and unit vectors, of shape (frames, dim).
        """
        return arrays.video_embeddings(self._engine, self._model, video)

    def text_embeddings(self, sentences: str | Iterable[str]) -> Floats:
        """Returns unit vectors in the space of `video_embeddings`, of shape (sentences, dim)."""
        return arrays.text_embeddings(self._engine, self._model, sentences)

    def videos(self, within: Paths | None = None) -> list[StoredVideo]:
        """Lists the indexed files, or those at or under some paths, with their current status."""
        given = None if within is None else path_list(within)
        return stored_videos(self._engine.scope(given, is_own=True))

    def size(self) -> int:
        """Returns the library's size on disk, in bytes."""
        return inventory.size_of(self.home)

    def forget(self, path: Paths) -> int:
        """Removes the stored data of these videos or folders, and returns the number of files.

        The videos themselves are never touched, and need not be there.
        """
        return maintenance.forget(self._engine.storage, catalogue_roots(path_list(path)))

    def prune(self) -> None:
        """Removes the stored data of deleted and changed videos, but not of offline ones."""
        maintenance.prune(self._engine.storage)

    def _options(
        self,
        *,
        quality: str | None = None,
        transcribe: bool | PathLike = False,
        read_text: bool = False,
        listen: bool = False,
    ) -> IndexOptions:
        sampling, transcriber = parse_quality(quality), None
        if transcribe:
            transcriber = resolve(DEFAULT_TRANSCRIBER if transcribe is True else str(transcribe))
        return IndexOptions(
            encoders=self._model.encoders,
            quality=sampling,
            transcriber=transcriber,
            requested=optional_streams(read_text=read_text, listen=listen),
        )

    @cached_property
    def _model(self) -> Model:
        return Model.load(*self._choice)


def watcher_for(
    library: Library, paths: Sequence[str], ray: str | None = None, **settings: Any
) -> Watcher:
    """Returns what keeps the paths indexed, with the settings of `Library.index`."""
    check_paths(paths)
    engine, options = library._engine, library._options(**settings)

    def index(snapshot: Snapshot, progress: Progress, on_skip: OnSkip) -> IndexStats:
        return engine.index(paths, snapshot.complete, options, progress, ray=ray, on_skip=on_skip)

    return Watcher(engine, paths, index)
