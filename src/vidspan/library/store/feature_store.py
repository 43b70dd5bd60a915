"""The feature store: a folder for each video's content, with a file for each of its streams."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from vidspan.core.errors import VidspanError, reason, warn
from vidspan.core.files import READ_ONLY_ERRORS
from vidspan.library.files.fingerprint import Fingerprints
from vidspan.library.store import stream_file
from vidspan.library.store.privacy import make_private, standard_home
from vidspan.streams.spec import StreamData


def default_home() -> Path:
    home = os.environ.get("VIDSPAN_HOME") or standard_home()
    return Path(home).expanduser().absolute()


class FeatureStore:
    def __init__(self, home: Path) -> None:
        make_private(home)
        self.home, self.fingerprints = home, Fingerprints(home / "paths")
        self.unsaved: dict[Path, StreamData] = {}  # encoded, but could not be written
        # Gets a video's content, and the unfinished stream that has just been saved.
        self.on_checkpoint: Callable[[str, StreamData], None] = lambda content, data: None
        self._has_warned = False

    def folder_of(self, content: str) -> Path:
        return self.home.joinpath("videos", content[:2], content)

    def file_of(self, content: str, name: str) -> Path:
        return self.home.joinpath("videos", content[:2], content, name)

    def read(self, content: str, name: str) -> StreamData:
        file = self.file_of(content, name)
        return self.unsaved.get(file) or stream_file.read(file)

    def drop_unsaved(self, contents: Collection[str]) -> None:
        for file in list(self.unsaved):
            if file.parent.name in contents:
                self.unsaved.pop(file, None)

    def cannot_write(self, error: OSError) -> VidspanError:
        return VidspanError(
            f"{self.home}: features cannot be stored here ({reason(error)}). "
            "Free some space, or set VIDSPAN_HOME to another folder."
        )

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Turns a failed write into an error, or for a read-only store into one warning."""
        try:
            yield
        except OSError as error:
            if error.errno not in READ_ONLY_ERRORS:
                raise self.cannot_write(error) from error
            if not self._has_warned:
                self._has_warned = True
                warn(
                    f"{self.home}: features cannot be stored here ({reason(error)}), so videos "
                    "are encoded each time. Set VIDSPAN_HOME to keep them."
                )
