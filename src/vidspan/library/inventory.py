"""What is stored, and how large it is."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vidspan.library import drives
from vidspan.library.catalogue import File, Listing
from vidspan.library.holdings import Holdings


@dataclass(frozen=True)
class StoredVideo:
    path: str
    status: str
    """"ready", "changed", "deleted", "offline" if its drive is not there, or "skipped"."""
    duration: float
    """Seconds."""
    lines: int
    """Of speech."""
    size: int
    """The bytes of its features, which its copies share."""
    problem: str | None
    """Why it was skipped, or what is damaged in it."""


def videos(holdings: Holdings, within: Collection[str] | None) -> list[StoredVideo]:
    listing = holdings.catalogue.listing(within)
    gone = deleted_in(listing)
    return [
        _described(holdings, listing, file, "deleted" if path in gone else status_of(file))
        for path, file in listing.files.items()
    ]


def status_of(file: File) -> str:
    """Of one that is not known to be deleted."""
    if file.state.holds_for(file.path):
        return "skipped" if file.problem else "ready"
    return "changed" if os.path.exists(file.path) else "offline"  # noqa: PTH110 (Path's may raise)


def deleted_in(listing: Listing) -> set[str]:
    return drives.deleted({f.path: (f.state, f.anchor) for f in listing.files.values()})


def size_of(folder: Path) -> int:
    """Bytes, at any depth."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # another process may be at work there
                total += Path(parent, name).stat().st_size
    return total


def _described(holdings: Holdings, listing: Listing, file: File, status: str) -> StoredVideo:
    streams, lines = (
        listing.streams.get(file.content, {}).values(),
        listing.first_of(file, [file.lines]),
    )
    problems = [file.problem.removeprefix(f"{file.path}: "), *(own.damage for own in streams)]
    return StoredVideo(
        file.path,
        status,
        duration=max((stream.seconds for stream in streams), default=0.0),
        lines=lines.rows if lines else 0,
        size=size_of(holdings.store.folder_of(file.content)) if file.content else 0,
        problem=next(filter(None, problems), None),
    )
