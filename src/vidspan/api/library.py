"""All the videos that were indexed, as an object."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vidspan.api.engine import Engine, Model
from vidspan.api.moment import Moment
from vidspan.api.request import Request, quality_named
from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.progress import SILENT, on_standard_error
from vidspan.encoders.source import DEFAULT_TRANSCRIBER, resolve
from vidspan.library import inventory, upkeep
from vidspan.library.indexing import Wanted
from vidspan.library.inventory import StoredVideo
from vidspan.library.places import PathLike, Paths, listed, places_in, roots_of
from vidspan.library.store import default_home
from vidspan.models.loading import for_raw_video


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


class Library:
    """Videos that were indexed, to be searched together. Models stay loaded between calls.

    Threads may share one, and any number of processes may use the same home.

    Args:
        home: The folder that keeps the library. The default is `VIDSPAN_HOME`, or the user's own.
        model: As in `find`.
        encoder: As in `find`.
        progress: Whether to show slow work on standard error.
    """

    def __init__(
        self,
        home: PathLike | None = None,
        *,
        model: PathLike | None = None,
        encoder: PathLike | None = None,
        progress: bool = True,
    ) -> None:
        folder = default_home() if home is None else Path(listed(home)[0]).expanduser()
        self._engine = Engine(folder, on_standard_error() if progress else SILENT)
        self._choice = model, encoder

    @property
    def home(self) -> Path:
        return self._engine.holdings.store.home

    def index(
        self,
        path: Paths,
        *,
        quality: str | None = None,
        transcribe: bool | PathLike = False,
        ray: str | None = None,
    ) -> IndexSummary:
        """Encodes what is new or changed, with its subtitles. A bad file gives a warning.

        Args:
            path: A video, a folder of videos, or several of either.
            quality: As in `find`.
            transcribe: Whether to transcribe videos that have no subtitles, or the name or folder
                of the Whisper model to do it with.
            ray: The address of a Ray cluster to do the work, whose machines share the videos and
                the home.
        """
        engine, given, encoders = self._engine, listed(path), self._model.encoders
        own_quality, transcriber = quality_named(quality), None
        is_known = engine.holdings.catalogue.has_any
        places = places_in(given, may_be_empty=lambda folder: is_known(roots_of([folder])))
        if transcribe:
            transcriber = resolve(DEFAULT_TRANSCRIBER if transcribe is True else str(transcribe))
        wanted = Wanted(encoders, own_quality, speech=True, transcriber=transcriber)
        tally = engine.index(given, places, wanted, engine.progress, ray)
        skipped = {p.name: why.removeprefix(f"{p.name}: ") for p, why in tally.skipped.items()}
        return IndexSummary(
            tally.encoded, tally.recognised, tally.unchanged, tally.removed, skipped
        )

    def search(
        self,
        query: str | None = None,
        *,
        within: Paths | None = None,
        image: PathLike | None = None,
        at: float | None = None,
        match: str = "seen",
        top: int = 5,
        offset: int = 0,
        min_score: float | None = None,
        min_length: float | None = None,
        max_length: float | None = None,
    ) -> list[Moment]:
        """The best moments in what was indexed. Unlike `find`, it looks for no new files.

        Args:
            within: Searches only these videos or folders. The other arguments are as in `find`.
        """
        picture = None if image is None else Path(image)
        request = Request(query, picture, at, match, top, offset, min_score, min_length, max_length)
        given = None if within is None else listed(within)
        scope = self._engine.scope(self._model.encoders, given)
        if not (scope.seen.streams or scope.said.streams):
            where = f"in {', '.join(map(excerpt, given))}" if given else f"in {self.home}"
            raise VidspanError(
                f"No video is indexed {where} with this encoder. Give a video or a folder to "
                "`vidspan find`, or run `vidspan index` first."
            )
        scope.warn_if_mute(request.is_for_said)
        seeing = self._engine.seeing(request, self._model)
        return self._engine.moments(request, scope, self._model, seeing, is_fresh=False)

    def videos(self, within: Paths | None = None) -> list[StoredVideo]:
        """Every file that was indexed, or those at or under some paths, with its present status."""
        roots = None if within is None else roots_of(listed(within))
        return inventory.videos(self._engine.holdings, roots)

    def size(self) -> int:
        """The bytes that the whole library takes on disk."""
        return inventory.size_of(self.home)

    def forget(self, path: Paths) -> int:
        """Removes all that is stored of these videos or folders, and gives the number of files.

        The videos themselves are never touched, and need not be there.
        """
        return upkeep.forget(self._engine.holdings, roots_of(listed(path)))

    def prune(self) -> None:
        """Removes what is stored of videos that were deleted or changed, but not offline ones."""
        upkeep.prune(self._engine.holdings)

    @cached_property
    def _model(self) -> Model:
        return Model(*for_raw_video(*self._choice))
