"""Converted models: made once, and safe to delete."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import platformdirs
from filelock import FileLock

from vidspan.core.errors import VidspanError, reason
from vidspan.core.progress import Progress
from vidspan.encoders.manifest import CONVERSION_VERSION, REFERENCES
from vidspan.encoders.references import REFERENCE_SENTENCES
from vidspan.encoders.source import Source
from vidspan.encoders.text import TextEncoder

_CONVERTER = "vidspan.encoders.conversion"
_Convert = Callable[[Source, Path, Path], None]  # from the first folder into the second


def cache_folder() -> Path:
    cache = os.environ.get("VIDSPAN_CACHE") or platformdirs.user_cache_dir("vidspan", False)
    return Path(cache).expanduser()


def run_converter(module: str, source: Path, target: Path) -> str:
    """Gives the cause of its failure, or nothing."""
    command = [sys.executable, "-P", "-m", module, str(source), str(target)]
    ended = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if ended.returncode <= 0 or not ended.stderr.strip():
        return "stopped by the system" if ended.returncode else ""
    return ended.stderr.strip().splitlines()[-1].rstrip(".")


def cannot_load(folder: Path, error: Exception) -> str:
    return (
        f"{folder}: the converted encoder cannot be loaded ({reason(error)}). "
        "Delete this folder, and it will be made again."
    )


def _convert_towers(source: Source, original: Path, target: Path) -> None:
    if cause := run_converter(_CONVERTER, original, target):
        raise VidspanError(
            f"The encoder {source} cannot be prepared ({cause}). It must be a CLIP-like "
            f"transformers model, with room for it in memory and in {target.parent}."
        )
    np.save(target / REFERENCES, TextEncoder(target).encode(REFERENCE_SENTENCES))


def converted(source: Source, progress: Progress, convert: _Convert = _convert_towers) -> Path:
    """The folder of the converted encoder. If it exists already, the original is not needed."""
    cache = cache_folder()
    key = hashlib.sha256(f"{source.name}@{source.revision}".encode()).hexdigest()[:16]
    folder = cache / "encoders" / f"{key}-v{CONVERSION_VERSION}"
    try:
        if not folder.is_dir():
            original = source.fetch()
            folder.parent.mkdir(parents=True, exist_ok=True)
            with progress.task("Preparing the encoder (only once)"), FileLock(f"{folder}.lock"):
                if not folder.is_dir():  # another process may have held the lock to make it
                    _make(folder, partial(convert, source, original))
    except OSError as error:
        raise VidspanError(
            f"{cache}: the converted encoder cannot be saved here ({reason(error)}). "
            "Make room, or set VIDSPAN_CACHE to a folder that you can write to."
        ) from error
    return folder


def _make(folder: Path, fill: Callable[[Path], None]) -> None:
    unfinished = folder.with_suffix(".unfinished")
    unfinished.mkdir(exist_ok=True)
    try:
        fill(unfinished)
        unfinished.rename(folder)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
