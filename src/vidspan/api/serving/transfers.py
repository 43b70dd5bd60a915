"""Videos that clients upload, and exports that they download."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path, PureWindowsPath

from vidspan.core.errors import VideoError, VidspanError, reason
from vidspan.core.features import CurveOf
from vidspan.core.files import VIDEO_SUFFIXES, move_atomically, temporary_in
from vidspan.exporting.names import safe_stem
from vidspan.exporting.selection import Cut
from vidspan.exporting.writing import CLIPS, Export, Format
from vidspan.library.scratch import Scratch
from vidspan.media.metadata import read_metadata

__all__ = ["Cut", "Format", "keep_upload", "receiving", "write_download"]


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


def keep_upload(received: Path, name: str) -> Path:
    """Checks that a frame decodes, and moves the file to a free name."""
    read_metadata(received)
    stem, suffix = safe_stem(PureWindowsPath(name).stem), PureWindowsPath(name).suffix.lower()
    for number in count(1):
        target = received.with_name(f"{stem}{f'-{number}' * (number > 1)}{suffix}")
        with suppress(FileExistsError):
            move_atomically(received, target, overwrite=False)
            break
    return target


def write_download(
    cuts: list[Cut], curve_of: CurveOf, folder: Path, format: Format, pad: float, copy: bool
) -> Path:
    """Exports into a folder, and returns the one file to send. Several clips are zipped."""
    stem = safe_stem(cuts[0].query or "", "moments")
    out = folder if format == CLIPS else folder / f"{stem}.{format}"
    files = Export(str(out), pad, copy).write(cuts, curve_of)
    if len(files) == 1:
        return files[0]
    with zipfile.ZipFile(zipped := folder / f"{stem}.zip", "w") as archive:
        for file in files:
            archive.write(file, file.name)
    return zipped
