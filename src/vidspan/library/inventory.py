"""The status of indexed files, and disk usage."""

import os
from contextlib import suppress
from pathlib import Path

from vidspan.core.files import FileState
from vidspan.library.catalogue.catalogue import FileEntry, Listing
from vidspan.library.files import drives


def status_of(file: FileEntry) -> str:
    """Returns the status of a file that is not known to be deleted."""
    if file.state.is_unchanged(file.path):
        return "skipped" if file.problem else "ready"
    # One failed look proves no change.
    now = FileState.at(file.path)
    return "changed" if now and not file.state.is_like(now) else "offline"


def problem_of(file: FileEntry, listing: Listing) -> str | None:
    """Says why it was skipped, what is damaged in it, or what of its speech was not read."""
    problems = [
        file.problem,
        *(entry.damage for entry in listing.streams.get(file.content, {}).values()),
    ]
    problems += [note for link in file.links.values() for note in link.notes]
    texts = (problem.removeprefix(f"{file.path}: ") for problem in problems if problem)
    return " ".join(dict.fromkeys(texts)) or None


def deleted_in(listing: Listing) -> set[str]:
    """Returns the files that are missing from a drive that is certainly plugged in."""
    files = listing.files
    gone = set(filter(drives.is_gone, files))
    # A drive may come back with another device number. Any unchanged file identifies it.
    offline = {anchor for anchor in {files[path].anchor for path in gone} if not anchor.is_in_place}
    for file in files.values():
        if file.anchor in offline and file.state.is_unchanged(file.path):
            offline.remove(file.anchor)
    return {path for path in gone if files[path].anchor not in offline}


def size_of(folder: Path) -> int:
    """Returns a folder's recursive size in bytes."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # another process may delete it
                total += Path(parent, name).stat().st_size
    return total
