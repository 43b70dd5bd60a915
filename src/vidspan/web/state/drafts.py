"""Makes long videos searchable long before they are encoded.

Their drafts are kept in a temporary store, which is searched after the real ones. So a finished
video hides its draft, and the library never holds one.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from vidspan.api.engine import Engine
from vidspan.core.errors import VidspanError
from vidspan.core.features import VideoFeatures
from vidspan.core.progress import Progress
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.library.catalogue.catalogue import FileEntry, StreamEntry
from vidspan.library.storage import LibraryStorage
from vidspan.library.store import stream_file
from vidspan.library.store.video_folder import VideoFolder
from vidspan.media.container import probe_duration
from vidspan.media.recording import read_recording
from vidspan.streams.frames.draft import draft_video, refined
from vidspan.streams.frames.stream import FrameStream, pack_frames, unpack_frames
from vidspan.streams.spec import IndexOptions, StreamData

MIN_SECONDS = 600.0  # a shorter video is soon encoded, and its draft would have few frames


class Drafts:
    def __init__(self, engine: Engine, folder: Path, options: IndexOptions) -> None:
        self._engine, self._storage = engine, LibraryStorage(folder)
        self._stream = FrameStream(options)
        self._drafts: dict[str, VideoFeatures] = {}  # by content
        engine.storage.store.on_checkpoint = self._refine

    @contextmanager
    def during_indexing(
        self, progress: Progress
    ) -> Iterator[Callable[[Sequence[FileEntry]], None]]:
        """Yields what drafts the files that are about to be indexed."""

        def add(files: Sequence[FileEntry]) -> None:
            for file in files:
                with suppress(VidspanError, OSError):  # indexing meets it too, and reports it
                    self._add(file, progress)

        try:
            yield add
        finally:
            self._engine.drafts = None
            if self._drafts:
                self._drafts = {}
                self._storage.catalogue.remove(self._storage.catalogue.paths(None))

    def _add(self, file: FileEntry, progress: Progress) -> None:
        path = Path(file.path)
        # A path that the library knows would hide its draft.
        if file.content or (duration := probe_duration(path) or 0.0) < MIN_SECONDS:
            return
        video = VideoFolder(self._engine.storage.store, path, progress)
        if video.has(self._stream.resolve(video)) or video.content in self._drafts:
            return
        (encoder := vision_text.load_encoder(self._stream.encoder)).prepare(progress)
        with progress.task(f"Taking a first look at {path.name}", duration) as report:
            draft = draft_video(path, encoder, duration, report)
        if draft:
            self._drafts[video.content] = draft
            known = file._replace(content=video.content, recording=read_recording(path))
            self._publish(video.content, draft, [known])

    def _refine(self, content: str, checkpoint: StreamData) -> None:
        if (draft := self._drafts.get(content)) and checkpoint.spec == self._stream.version:
            with suppress(VidspanError, OSError):  # the earlier draft stays
                self._publish(content, refined(draft, unpack_frames(checkpoint)), [])

    def _publish(self, content: str, features: VideoFeatures, files: list[FileEntry]) -> None:
        name, storage = self._stream.file_name, self._storage
        storage.store.folder_of(content).mkdir(parents=True, exist_ok=True)
        data = pack_frames(features, self._stream.version)
        stream_file.write(storage.store.file_of(content, name), data)
        entry = StreamEntry(content, name, None, features.duration, len(features.times))
        storage.catalogue.record(files, {entry: []})
        self._engine.drafts = storage
