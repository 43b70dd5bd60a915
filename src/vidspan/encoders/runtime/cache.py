"""The cache of converted models. It is safe to delete."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import platformdirs
from filelock import FileLock

from vidspan.core.errors import VidspanError, reason
from vidspan.core.progress import Progress
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime.manifest import CONVERSION_VERSION


def cache_folder() -> Path:
    cache = os.environ.get("VIDSPAN_CACHE") or platformdirs.user_cache_dir("vidspan", False)
    return Path(cache).expanduser()


def run_converter(module: str, source: Path, target: Path) -> str:
    """Runs a converter subprocess. Returns the cause of its failure, or "" on success."""
    command = [sys.executable, "-P", "-m", module, str(source), str(target)]
    process = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if process.returncode <= 0 or not process.stderr.strip():
        return "stopped by the system" if process.returncode else ""
    return process.stderr.strip().splitlines()[-1].rstrip(".")


def cannot_load(folder: Path, error: Exception) -> str:
    return (
        f"{folder}: the converted encoder cannot be loaded ({reason(error)}). "
        "Delete this folder, and it will be rebuilt."
    )


def converted(model: ModelRef, progress: Progress, convert: Callable[[Path, Path], None]) -> Path:
    """Returns the converted model's folder, downloading and converting only if it is missing."""
    cache = cache_folder()
    key = hashlib.sha256(f"{model.name}@{model.revision}".encode()).hexdigest()[:16]
    folder = cache / "encoders" / f"{key}-v{CONVERSION_VERSION}"
    try:
        if not folder.is_dir():
            original = model.fetch()
            folder.parent.mkdir(parents=True, exist_ok=True)
            with progress.task("Preparing the encoder (only once)"), FileLock(f"{folder}.lock"):
                if not folder.is_dir():  # another process may have converted it meanwhile
                    _convert_atomically(convert, original, folder)
    except OSError as error:
        raise VidspanError(
            f"{cache}: the converted encoder cannot be saved here ({reason(error)}). "
            "Free some space, or set VIDSPAN_CACHE to a folder that you can write to."
        ) from error
    return folder


def _convert_atomically(convert: Callable[[Path, Path], None], source: Path, folder: Path) -> None:
    temporary = folder.with_suffix(".unfinished")
    temporary.mkdir(exist_ok=True)
    try:
        convert(source, temporary)
        temporary.rename(folder)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
