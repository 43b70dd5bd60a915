"""The folders that were indexed whole, in which new videos are to be expected."""

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from vidspan.core.errors import VidspanError
from vidspan.core.files import read_versioned, write_versioned
from vidspan.core.permissions import new_file_mode
from vidspan.library.catalogue.catalogue import Listing
from vidspan.library.files.paths import outside

_NAME, _VERSION = "folders.json", 1


def indexed_folders(home: Path) -> set[str]:
    with suppress(VidspanError, OSError, KeyError, TypeError):
        return set(map(str, read_versioned(home / _NAME, _VERSION)["folders"]))
    return set()


def given_paths(home: Path, listing: Listing) -> list[str]:
    """The paths that a library was made of: whole folders, and the files outside them."""
    files = listing.files.values()
    folders = indexed_folders(home)
    # The oldest stores have no list. A file that was named by itself is directly in its anchor.
    for file in files:
        if Path(file.anchor.folder) in Path(file.path).parents[1:]:
            folders.add(file.anchor.folder)
    return [*sorted(folders), *outside(folders, listing.files)]


def add_folders(home: Path, folders: Collection[str]) -> None:
    _change(home, lambda known: known | set(folders))


def remove_folders(home: Path, roots: Collection[str]) -> None:
    _change(home, lambda known: {f for f in known if not any(map(Path(f).is_relative_to, roots))})


def _change(home: Path, change: Callable[[set[str]], set[str]]) -> None:
    if change(known := indexed_folders(home)) != known:
        # The next indexing of a folder adds it again.
        with suppress(OSError), FileLock(home / f".{_NAME}.lock"):
            content = {"folders": sorted(change(indexed_folders(home)))}
            write_versioned(home / _NAME, _VERSION, content, mode=new_file_mode(home))
