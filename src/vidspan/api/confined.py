"""A library for a caller that may reach only some paths, and write to only one folder."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from vidspan.api.answering import Answer, answers, checked
from vidspan.api.engine import Engine, Model
from vidspan.api.library import StoredVideo, stored_videos
from vidspan.api.request import Request
from vidspan.api.selection import Selection, curves_for
from vidspan.api.verification import Verification
from vidspan.api.watching import Watcher
from vidspan.core.boundary import Boundary
from vidspan.core.errors import VidspanError, collecting_warnings, excerpt
from vidspan.core.files import writing_to
from vidspan.core.progress import SILENT, Progress, stderr_progress
from vidspan.exporting.names import safe_stem
from vidspan.exporting.selection import Cut, pieces_of
from vidspan.exporting.strips import film_strip, image_spec_for
from vidspan.exporting.writing import CLIPS, Editor, Export, Format
from vidspan.library.files.paths import catalogue_roots
from vidspan.library.files.scanning import check_paths
from vidspan.library.files.watching import Snapshot
from vidspan.library.indexing.indexer import IndexStats, OnSkip
from vidspan.library.store.feature_store import default_home
from vidspan.media.cutting import VideoSpan
from vidspan.media.metadata import read_metadata
from vidspan.media.stills import as_jpeg
from vidspan.search.coverage import Coverage, survey
from vidspan.search.scope import Scope
from vidspan.streams.spec import IndexOptions

__all__ = ["ConfinedLibrary", "Cut", "Format", "VideoSpan"]

_FRAME_HEIGHT = 360


class ConfinedLibrary:
    """A video is known by its path in the catalogue. No other path of a caller's is opened."""

    def __init__(
        self,
        paths: Sequence[str],
        exports: Path | None,
        model: str | None = None,
        encoder: str | None = None,
        verify: str | None = None,
        verify_model: str | None = None,
    ) -> None:
        check_paths(paths)
        self._verification = Verification(verify, verify_model)
        self.exports, self.home = exports and exports.absolute(), default_home()
        self._roots, self._model_name = catalogue_roots(paths), model
        self._engine, self._model = Engine(self.home, SILENT), Model.load(model, encoder)
        self._options = IndexOptions(self._model.encoders, boundary=Boundary.around(paths))
        self._watcher = Watcher(
            self._engine, self._roots, self._index, self._options.boundary, stderr_progress()
        )

    def __enter__(self) -> "ConfinedLibrary":
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._watcher.stop()
        self._watcher.join()

    def videos(self) -> list[StoredVideo]:
        return stored_videos(self._scope())

    def coverage(self) -> Coverage:
        return survey(self._scope())

    def search(
        self, request: Request, video: str | None, progress: Progress, *, verify: bool
    ) -> Answer:
        """Searches one listed video, or all. An image must come from a `known` video."""
        scope = self._scope() if video is None else self._scope().at(self.known(video).path)
        if not scope.usable:
            problem = self._watcher.problem
            raise VidspanError(problem or "No video is indexed yet. Try again in a while.")
        with collecting_warnings(warnings := list[str]()):
            searchers = self._engine.searchers([request], self._model)
        if self._watcher.problem:
            warnings.append(f"Indexing has failed: {self._watcher.problem}")
        look = None
        if verify:
            look = self._verification.second_look(request, self._model.grounder, progress)
        return checked(answers(self._engine, [request], searchers, scope, look, warnings=warnings))[
            0
        ]

    def frames(self, video: str, start: float, end: float, count: int) -> list[tuple[float, bytes]]:
        """The time and the JPEG of the middle frames of `count` equal parts of a span."""
        stored = self.known(video)
        if not 0 <= start <= end or start >= stored.duration:
            raise VidspanError(f"Give a start and an end within its {stored.duration:g} s.")
        step = (min(end, stored.duration) - start) / count
        file = Path(stored.path)
        spec = image_spec_for(read_metadata(file), _FRAME_HEIGHT)
        strip = film_strip(file, (start, start + count * step), count, spec, stored.duration)
        return [
            (start + (n + 0.5) * step, as_jpeg(strip[:, n * spec.width : (n + 1) * spec.width]))
            for n in range(count)
        ]

    def export(
        self,
        cuts: Sequence[Cut],
        name: str,
        kind: Format,
        pad: float,
        editor: Editor | None,
        progress: Progress,
    ) -> list[Path]:
        """Writes a new file, or a new folder of clips, directly in the folder for exports.

        If that fails or is cancelled, nothing is left, so the name can be used again.
        """
        assert self.exports
        for video in {cut.video for cut in (*cuts, *pieces_of(cuts))}:
            self.known(str(video))
        target = self.exports / (safe_stem(name, "export") + ("" if kind == CLIPS else f".{kind}"))
        if os.path.lexists(target):
            raise VidspanError(f"{target.name} exists already. Give another name.")
        export = Export(str(target), pad, editor=editor)
        selection = Selection(list(cuts), curves_for(cuts, self._model_name, SILENT))
        if kind != CLIPS:
            return selection.write(export, progress)
        with writing_to(target):
            target.mkdir(parents=True)  # which fails if another export has just taken the name
        try:
            return selection.write(export, progress)
        except BaseException:
            shutil.rmtree(target, ignore_errors=True)
            raise

    def known(self, video: str) -> StoredVideo:
        """Returns a listed video that is ready. Any other path is an error."""
        whole = self._scope()
        is_listed = video in whole.states and whole.boundary and whole.boundary.contains(video)
        if not (is_listed and (listed := stored_videos(whole.at(video)))):
            raise VidspanError(f"{excerpt(video, 200)} is not one of the listed videos.")
        if listed[0].status != "ready":
            raise VidspanError(f"{video}: it is {listed[0].status}, and cannot be used.")
        return listed[0]

    def _scope(self) -> Scope:
        return self._engine.scope(self._roots, is_confined=True)

    def _index(self, snapshot: Snapshot, progress: Progress, on_skip: OnSkip) -> IndexStats:
        videos = snapshot.complete
        return self._engine.index(self._roots, videos, self._options, progress, on_skip=on_skip)
