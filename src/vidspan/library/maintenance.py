"""Removes data from the library: `forget` and `prune`."""

import shutil
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from vidspan.core.errors import VideoError
from vidspan.core.files import SETTLED_SECONDS, FileState
from vidspan.core.locks import try_lock
from vidspan.core.progress import SILENT
from vidspan.library import scratch
from vidspan.library.catalogue.catalogue import Listing
from vidspan.library.files import drives
from vidspan.library.files.fingerprint import CachedHash
from vidspan.library.files.scanning import scan
from vidspan.library.folder_list import remove_folders
from vidspan.library.inventory import deleted_in, status_of
from vidspan.library.storage import LibraryStorage

_ABANDONED_SECONDS = 3600  # no write takes so long
# Exact, as the store may share a folder such as ~ with the user's own files.
_VIDEO_FOLDERS = "videos/??/" + "[0-9a-f]" * 64
_TEMPORARY = "." + "[0-9a-f]" * 16 + ".tmp"


def remove_files(storage: LibraryStorage, paths: Collection[str]) -> None:
    """Drops files from the catalogue. Their features stay, in case they reappear elsewhere."""
    storage.catalogue.remove(paths)
    for path in paths:
        storage.store.fingerprints.forget(path)


def forget(storage: LibraryStorage, within: Collection[str]) -> int:
    """Removes these files' data, except what a copy needs, and returns the number of files."""
    storage.catalogue.check_writable()
    files, roots = storage.catalogue.listing(within).files, set(map(Path, within))
    contents = {path: file.content for path, file in files.items()}
    for entry in storage.store.fingerprints.cached():
        if not roots.isdisjoint((Path(entry.path), *Path(entry.path).parents)):
            contents.setdefault(entry.path, entry.content)
    remove_files(storage, contents)
    remove_folders(storage.store.home, within)
    remove_unused(storage, {*contents.values()} - {""})
    return len(contents)


def prune(storage: LibraryStorage) -> None:
    """Removes what no file needs any more."""
    storage.catalogue.check_writable()
    storage.check(is_thorough=True)
    scratch.remove_abandoned(storage.store.home)
    listing, store = storage.catalogue.listing(), storage.store
    gone = deleted_in(listing)
    # Bad files are forgotten too, so that they are tried once more.
    outdated = {
        path
        for path, file in listing.files.items()
        if status_of(file, store.fingerprints) in ("changed", "skipped")
    }
    _recognise_renamed(storage, listing, leaving=gone | outdated)
    remove_files(storage, gone | outdated)
    for entry in store.fingerprints.cached():
        if entry.path not in listing.files and not _may_be_valid(entry):
            store.fingerprints.forget(entry.path)
    remove_unused(storage, [folder.name for folder in store.home.glob(_VIDEO_FOLDERS)])
    folders = ".", _VIDEO_FOLDERS, "paths", "uploads", "index/*", "selects", "alerts"
    for pattern in (*(f"{folder}/{_TEMPORARY}" for folder in folders), ".vidspan-*.token"):
        for leftover in store.home.glob(pattern):
            with suppress(FileNotFoundError):
                if time.time() - leftover.stat().st_mtime > _ABANDONED_SECONDS:
                    leftover.unlink()


def _recognise_renamed(storage: LibraryStorage, listing: Listing, leaving: set[str]) -> None:
    """Hashes the new files that may be those which are leaving, as a cached hash keeps features."""
    files = [listing.files[path] for path in leaving]
    sizes = {file.state.size for file in files if file.content}
    for video in scan(sorted({file.anchor.folder for file in files if file.content})).videos:
        state = FileState.at(video.path)
        if video.path not in listing.files and state and state.size in sizes:
            time.sleep(0 if state.has_settled else SETTLED_SECONDS)  # or its hash is not cached
            with suppress(VideoError):
                storage.store.fingerprints.of(Path(video.path), SILENT)


def remove_unused(storage: LibraryStorage, contents: Iterable[str]) -> None:
    """Removes the features of these contents, unless some file has them."""
    catalogue, store = storage.catalogue, storage.store
    files = catalogue.listing().files.values()
    # The hash cache also has videos that were encoded for training, unlike the catalogue.
    used = {file.content for file in files}
    used |= {entry.content for entry in store.fingerprints.cached() if _may_be_valid(entry)}
    unused = {c for c in contents if c not in used and not _is_being_encoded(store.folder_of(c))}
    linked = {(file.content, link.name) for file in files for link in file.links.values()}
    stale = [
        stream
        for stream in catalogue.streams()
        if stream.content in unused or (stream.is_linked and stream[:2] not in linked)
    ]
    catalogue.remove(streams=stale)
    for stream in stale:
        store.file_of(stream.content, stream.name).unlink(missing_ok=True)
    for content in unused:
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.rmtree(store.folder_of(content))
        with suppress(OSError):  # it holds other videos
            store.folder_of(content).parent.rmdir()
    store.drop_unsaved(unused)
    kept = {stream.key for stream in catalogue.streams()}
    for index in storage.indexes():
        index.keep_only(kept)


def _may_be_valid(entry: CachedHash) -> bool:
    """Whether the file is unchanged, or may be on a drive that is unplugged or not answering."""
    if drives.is_gone(entry.path):
        return not drives.has_content(Path(entry.path).parent)
    return (now := FileState.at(entry.path)) is None or entry.state.is_like(now)


def _is_being_encoded(folder: Path) -> bool:
    for lock in map(FileLock, folder.glob("*.lock")):
        if not try_lock(lock, 0):
            return True
        lock.release()
    return False
