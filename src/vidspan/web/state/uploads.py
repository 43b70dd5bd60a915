"""Videos that clients upload."""

import hashlib
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from filecmp import cmp
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from vidspan.core.errors import VideoError, VidspanError, reason
from vidspan.core.files import VIDEO_SUFFIXES, move_atomically, temporary_in
from vidspan.exporting.names import portable_stem
from vidspan.library.scratch import Scratch
from vidspan.media.frames import FrameReader
from vidspan.media.metadata import read_metadata
from vidspan.web.state.video_registry import VideoRegistry

_keeping = threading.Lock()  # or two equal uploads at once would both be kept


class Upload(NamedTuple):
    path: Path
    is_duplicate: bool  # if so, `path` is the file that was there before
    damage: str = ""


@contextmanager
def receiving(uploads: Path, name: str, scratch: Scratch) -> Iterator[Path]:
    """Yields a temporary file for an upload, and reports any error under the client's name."""
    if PureWindowsPath(name).suffix.lower() not in VIDEO_SUFFIXES:  # for both kinds of slash
        raise VidspanError(f"{name}: this has no video extension. Give a name like clip.mp4.")
    scratch.note(received := temporary_in(uploads))
    try:
        uploads.mkdir(parents=True, exist_ok=True)
        yield received
    except VideoError as error:
        raise VideoError(str(error).replace(str(received), name)) from None
    except OSError as error:
        raise VidspanError(f"{name}: it cannot be saved ({reason(error)}). Free space.") from error
    finally:
        with suppress(OSError):
            received.unlink()


def keep_upload(
    received: Path, name: str, videos: VideoRegistry, unindexed: Iterable[Path]
) -> Upload:
    """Checks that a frame decodes, and moves the file to a free name, unless it is a duplicate."""
    read_metadata(received)
    with received.open("rb") as file:
        if known := videos.find(hashlib.file_digest(file, "sha256").hexdigest()):
            return Upload(known.path, is_duplicate=True)
    (reader := FrameReader(received)).scan()
    stem, suffix = portable_stem(PureWindowsPath(name).stem), PureWindowsPath(name).suffix
    with _keeping:
        for other in (*unindexed, *received.parent.glob("[!.]*")):
            with suppress(OSError):  # it has just gone
                if cmp(received, other, shallow=False):
                    return Upload(other, is_duplicate=True)
        for number in count(1):
            target = received.with_name(f"{stem}{f'-{number}' * (number > 1)}{suffix}")
            with suppress(FileExistsError):
                move_atomically(received, target, overwrite=False)
                break
    return Upload(target, False, reader.damage)
