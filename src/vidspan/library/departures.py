"""Frees the features of videos that left a watched folder, as new ones take their place.

A video that has left may only have been moved. So the latest to leave are kept, and the others
are freed only to make up for new footage: the store stops growing, but never shrinks by itself.
"""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from vidspan.core.errors import VidspanError
from vidspan.core.files import read_versioned, write_versioned
from vidspan.core.permissions import new_file_mode
from vidspan.library import inventory, maintenance
from vidspan.library.catalogue.catalogue import FileEntry, Listing
from vidspan.library.files import drives
from vidspan.library.storage import LibraryStorage

KEPT_VIDEOS = 100
_NAME, _VERSION = "departed.json", 1


class Departure(NamedTuple):
    path: str
    content: str
    size: int  # of the video, in bytes


class Departures:
    """Follows the catalogue's files under some paths, from one pass of indexing to the next."""

    def __init__(self, storage: LibraryStorage, roots: Collection[str]) -> None:
        self._storage, self._roots = storage, roots
        self._file = storage.store.home / _NAME
        self._known = storage.catalogue.listing(roots).files

    def update(self, waiting_sizes: Collection[int]) -> int:
        """Notes what has left, and frees what is due. Returns how many files it uncatalogued.

        `waiting_sizes` are those of files that are yet to be indexed, and may be renamed ones.
        """
        listing = self._storage.catalogue.listing(self._roots)
        gone = self._gone_for_good(listing)
        # Their hashes stay cached, which keeps `prune` from the features of a missing folder.
        self._storage.catalogue.remove(gone)
        before = self._known
        self._known = {path: file for path, file in listing.files.items() if path not in gone}

        # A file may have come and gone within one pass.
        seen = {f.content: f for f in (*before.values(), *listing.files.values()) if f.content}
        present = {file.content for file in self._known.values()}
        left = [
            Departure(file.path, file.content, file.state.size)
            for file in seen.values()
            if file.content not in present and self._was_not_swapped(file)
        ]
        arrived = seen.keys() - {file.content for file in before.values()}
        arrived_bytes = sum(seen[content].state.size for content in arrived)
        if left or arrived_bytes:
            with self._storage.store.writing(), FileLock(self._file.with_name(f".{_NAME}.lock")):
                departed = [one for one in [*self._read(), *left] if one.content not in present]
                due = _due(departed, arrived_bytes, waiting_sizes)
                self._free(due)
                self._write([one for one in departed if one not in due])
        return len(gone)

    def _gone_for_good(self, listing: Listing) -> set[str]:
        """The files that were deleted or moved away, alone or with their folders."""
        missing = [file for file in listing.files.values() if drives.is_gone(file.path)]
        plugged_in = inventory.plugged_in(listing, {file.anchor for file in missing})
        replaced = {a for a in {file.anchor for file in missing} if self._was_replaced(a)}
        return {
            file.path
            for file in missing
            if file.anchor in plugged_in | replaced and self._is_watched(file)
        }

    def _is_watched(self, file: FileEntry) -> bool:
        """False if the given path is itself missing, so that no scan saw where the file went."""
        roots = filter(Path(file.path).is_relative_to, self._roots)
        return any(map(os.path.exists, roots))

    def _was_not_swapped(self, file: FileEntry) -> bool:
        """False if another card or folder, with the same file names, may have taken its place."""
        anchor = file.anchor
        return drives.identity(anchor.folder) == anchor.identity or self._was_replaced(anchor)

    def _was_replaced(self, anchor: drives.Anchor) -> bool:
        # Only the store's own drive is known never to have been changed for another.
        return anchor.is_replaced(on_the_drive_of=self._storage.store.home)

    def _free(self, due: Sequence[Departure]) -> None:
        if due:
            contents = {one.content for one in due}
            for one in due:
                self._storage.store.fingerprints.forget(one.path, one.content)
            maintenance.remove_unused(self._storage, contents)

    def _read(self) -> list[Departure]:
        """From the first to leave. If the list is lost, their features wait for `prune`."""
        with suppress(VidspanError, KeyError, TypeError):
            return [Departure(**one) for one in read_versioned(self._file, _VERSION)["videos"]]
        return []

    def _write(self, departed: Sequence[Departure]) -> None:
        if departed or self._file.exists():
            content = {"videos": [one._asdict() for one in departed]}
            write_versioned(self._file, _VERSION, content, mode=new_file_mode(self._file.parent))


def _due(
    departed: Sequence[Departure], arrived_bytes: int, waiting_sizes: Collection[int]
) -> list[Departure]:
    """The first to have left, until they make up for the footage that has arrived."""
    due = []
    for one in departed[:-KEPT_VIDEOS]:
        if arrived_bytes > 0 and one.size not in waiting_sizes:
            due.append(one)
            arrived_bytes -= one.size
    return due
