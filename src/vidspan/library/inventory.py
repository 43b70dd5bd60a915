"""The status of indexed files, and disk usage."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from vidspan.core.errors import VideoError
from vidspan.core.files import FileState
from vidspan.core.progress import SILENT, Progress
from vidspan.library.catalogue.catalogue import FileEntry, Listing
from vidspan.library.files import drives
from vidspan.library.files.fingerprint import Fingerprints


def is_current(file: FileEntry, fingerprints: Fingerprints, progress: Progress = SILENT) -> bool:
    """Whether a file is there with the bytes that were indexed. One with a new date is read."""
    if file.state.is_unchanged(file.path):
        return True
    now = FileState.at(file.path)
    if now and now.size == file.state.size and file.content:
        with suppress(VideoError):
            return fingerprints.of(Path(file.path), progress, now) == file.content
    return False


def status_of(file: FileEntry, fingerprints: Fingerprints) -> str:
    """Returns the status of a file that is not known to be deleted."""
    if is_current(file, fingerprints):
        return "skipped" if file.problem else "ready"
    # One failed look proves no change.
    now = FileState.at(file.path)
    return "changed" if now and not file.state.is_like(now) else "offline"


def problem_of(file: FileEntry, listing: Listing) -> str | None:
    """Says why it was skipped, what is damaged in it, or what of its speech was not read."""
    problems = [
        file.problem,
        file.recording.caveat if file.recording else "",
        *(entry.damage for entry in listing.streams.get(file.content, {}).values()),
    ]
    problems += [note for link in file.links.values() for note in link.notes]
    texts = (problem.removeprefix(f"{file.path}: ") for problem in problems if problem)
    return " ".join(dict.fromkeys(texts)) or None


def deleted_in(listing: Listing) -> set[str]:
    """Returns the files that are missing from a drive that is certainly plugged in.

    A missing folder may have been renamed, so its files count only once they are found elsewhere.
    """
    files = listing.files.values()
    gone = {file.path: file for file in files if drives.is_gone(file.path)}
    mounted = plugged_in(listing, {file.anchor for file in gone.values()})
    present = {file.content for file in files if file.path not in gone}
    return {
        path
        for path, file in gone.items()
        if file.anchor in mounted
        and (file.content in present or not file.content or os.path.isdir(Path(path).parent))  # noqa: PTH112
    }


def plugged_in(listing: Listing, anchors: Collection[drives.Anchor]) -> set[drives.Anchor]:
    """Returns those of the anchors whose drives are certainly there."""
    doubtful = {anchor for anchor in anchors if not anchor.is_in_place}
    # A drive may come back with another device number. Any unchanged file identifies it.
    for file in listing.files.values():
        if file.anchor in doubtful and file.state.is_unchanged(file.path):
            doubtful.remove(file.anchor)
    return set(anchors) - doubtful


def size_of(folder: Path) -> int:
    """Returns a folder's recursive size in bytes."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # another process may delete it
                total += Path(parent, name).stat().st_size
    return total
