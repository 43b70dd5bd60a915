"""Taking things out of the store."""

import os
import shutil
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from vidspan.core.locks import try_to_lock
from vidspan.library import drives, vector_index
from vidspan.library.fingerprint import Note
from vidspan.library.holdings import Holdings
from vidspan.library.inventory import deleted_in, status_of
from vidspan.library.vector_index import VectorIndex

_ABANDONED_SECONDS = 3600  # no write takes so long


def remove_files(holdings: Holdings, paths: Collection[str]) -> None:
    """Their features stay, in case they turn up elsewhere."""
    holdings.catalogue.remove(paths)
    for path in paths:
        holdings.store.fingerprints.forget(path)


def forget(holdings: Holdings, within: Collection[str]) -> int:
    """Gives the number of files. Features that a copy elsewhere needs are kept."""
    files, roots = holdings.catalogue.listing(within).files, set(map(Path, within))
    contents = {path: file.content for path, file in files.items()}
    for note in holdings.store.fingerprints.notes():
        if not roots.isdisjoint((Path(note.path), *Path(note.path).parents)):
            contents.setdefault(note.path, note.content)
    remove_files(holdings, contents)
    _remove_unused(holdings, {*contents.values()} - {""})
    return len(contents)


def prune(holdings: Holdings) -> None:
    """Removes what no file needs any more."""
    listing, store = holdings.catalogue.listing(), holdings.store
    gone = deleted_in(listing)
    # Bad files are forgotten too, so that they are tried once more.
    outdated = {p for p, file in listing.files.items() if status_of(file) in ("changed", "skipped")}
    remove_files(holdings, gone | outdated)
    for note in store.fingerprints.notes():
        if note.path not in listing.files and not _may_hold(note):
            store.fingerprints.forget(note.path)
    _remove_unused(holdings, [folder.name for folder in store.home.glob("videos/*/*")])
    for pattern in ("videos/*/*/.*.tmp", "paths/.*.tmp", ".*.token"):
        for leftover in store.home.glob(pattern):
            with suppress(FileNotFoundError):
                if time.time() - leftover.stat().st_mtime > _ABANDONED_SECONDS:
                    leftover.unlink()


def _remove_unused(holdings: Holdings, contents: Iterable[str]) -> None:
    catalogue, store = holdings.catalogue, holdings.store
    files = catalogue.listing().files.values()
    # Notes also know the videos that were encoded for training, which are not in the catalogue.
    used = {file.content for file in files}
    used |= {note.content for note in store.fingerprints.notes() if _may_hold(note)}
    unused = {c for c in contents if c not in used and not _is_being_encoded(store.folder_of(c))}
    current_lines = {(file.content, file.lines) for file in files}
    stale = [
        stream
        for stream in catalogue.streams()
        if stream.content in unused
        or (stream.name.startswith("lines-") and stream[:2] not in current_lines)
    ]
    catalogue.remove(streams=stale)
    for stream in stale:
        store.file_of(stream.content, stream.name).unlink(missing_ok=True)
    for content in unused:
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.rmtree(store.folder_of(content))
    kept = {stream.key for stream in catalogue.streams()}
    for folder in store.home.glob(f"{vector_index.FOLDER}/*/"):
        VectorIndex(store.home, folder.name).keep_only(kept)


def _may_hold(note: Note) -> bool:
    """If its whole folder is gone, so may its drive be."""
    if drives.is_gone(note.path):
        return not os.path.isdir(Path(note.path).parent)  # noqa: PTH112 (Path.is_dir may raise)
    return note.state.holds_for(note.path)


def _is_being_encoded(folder: Path) -> bool:
    for lock in map(FileLock, folder.glob("*.lock")):
        if not try_to_lock(lock, 0):
            return True
        lock.release()
    return False
