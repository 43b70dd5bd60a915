"""The cache of converted models. It is safe to delete."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import platformdirs
from filelock import FileLock

from vidspan.core.errors import VidspanError, is_passing, reason
from vidspan.core.progress import Progress
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime.manifest import CONVERSION_VERSION

_SPARE_DESCRIPTORS = 16  # more than loading a model opens at once


def cache_folder() -> Path:
    cache = os.environ.get("VIDSPAN_CACHE") or platformdirs.user_cache_dir("vidspan", False)
    return Path(cache).expanduser()


def run_converter(module: str, source: Path, target: Path) -> str:
    """Runs a converter subprocess. Returns the cause of its failure, or "" on success."""
    command = [sys.executable, "-P", "-m", module, str(source), str(target)]
    # On Windows, its imports would hang if a thread of this process were reading the same stdin.
    process = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if process.returncode <= 0 or not process.stderr.strip():
        return "stopped by the system" if process.returncode else ""
    return process.stderr.strip().splitlines()[-1].rstrip(".")


def cannot_load(folder: Path, error: Exception) -> str:
    remedy = "Delete this folder, and it will be rebuilt."
    if _lacks_descriptors():  # which libraries report as a file that they cannot open
        remedy = "Too many files are open. Raise the limit, as with `ulimit -n 1024`."
    elif is_passing(error):
        remedy = "Try again."
    return f"{folder}: the converted encoder cannot be loaded ({reason(error)}). {remedy}"


def _lacks_descriptors() -> bool:
    try:
        with ExitStack() as opened:
            for _ in range(_SPARE_DESCRIPTORS):
                opened.callback(os.close, os.open(os.devnull, os.O_RDONLY))
    except OSError:
        return True
    return False


def converted(
    model: ModelRef,
    progress: Progress,
    convert: Callable[[Path, Path], None],
    kind: str = "encoder",
    keeps_original: Callable[[], bool] = lambda: False,
) -> Path:
    """Returns the converted model's folder, downloading and converting only if it is missing.

    A download that is not to be kept goes beside that folder, and is deleted once it is converted.
    Nothing is ever deleted from the hub's own cache, which other programs share.
    """
    folder = folder_for(model)
    download = folder.with_suffix(".download")

    def convert_and_tidy(original: Path, target: Path) -> None:
        convert(original, target)
        shutil.rmtree(download, ignore_errors=True)

    def fetch() -> Path:
        return model.fetch(into=None if keeps_original() else download)

    return built(folder, fetch, convert_and_tidy, progress, kind)


def folder_for(model: ModelRef) -> Path:
    key = hashlib.sha256(f"{model.name}@{model.revision}".encode()).hexdigest()[:16]
    return cache_folder() / "encoders" / f"{key}-v{CONVERSION_VERSION}"


def built(
    folder: Path,
    fetch: Callable[[], Path],
    convert: Callable[[Path, Path], None],
    progress: Progress,
    kind: str = "encoder",
) -> Path:
    """Returns a folder of the cache. If it is missing, `convert` fills it from what is fetched."""
    try:
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not folder.is_dir():  # another process may have converted it meanwhile
                    original = fetch()
                    with progress.task(f"Preparing the {kind} (only once)"):
                        _convert_atomically(convert, original, folder)
    except OSError as error:
        raise VidspanError(
            f"{cache_folder()}: the converted {kind} cannot be saved here ({reason(error)}). "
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
