"""The true state of each file that a server covers, whether it can be searched or not."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from vidspan.core.files import distinct_endings
from vidspan.library import inventory
from vidspan.library.catalogue.catalogue import FileEntry
from vidspan.search.scope import Scope
from vidspan.streams.registry import streams_for
from vidspan.streams.spec import IndexOptions
from vidspan.web.state.video_registry import ID_DIGITS

WAITING, PARTIAL = "not indexed", "partly indexed"


@dataclass(frozen=True)
class ServedFile:
    path: str
    title: str
    status: str  # as in `StoredVideo`, WAITING or PARTIAL
    problem: str | None = None
    video: str | None = None  # its id, if it can be searched
    duration: float | None = None
    streams: tuple[str, ...] = ()  # the values of `match` whose streams are stored


def file_states(
    scope: Scope, found: Iterable[str], partial: Collection[str], options: IndexOptions
) -> list[ServedFile]:
    """`found` are the files that a scan saw, which indexing may not have reached.

    `partial` are the contents that have only a draft.
    """
    listing, fingerprints = scope.listing(), scope.storages[0].store.fingerprints
    waiting = [path for path in found if path not in listing.files and os.path.exists(path)]  # noqa: PTH110
    titles, deleted = distinct_endings([*listing.files, *waiting]), inventory.deleted_in(listing)
    streams = [stream for stream in streams_for(options) if stream.matches and stream.has_rows]

    def describe(file: FileEntry) -> ServedFile:
        frames, *_ = entries = [listing.entry(file, stream) for stream in streams]
        status = "deleted" if file.path in deleted else inventory.status_of(file, fingerprints)
        pairs = zip(streams, entries, strict=True)
        shown = PARTIAL if file.content in partial else status
        return ServedFile(
            file.path,
            titles[file.path],
            WAITING if status == "ready" and not frames else shown,  # with another encoder
            inventory.problem_of(file, listing),
            file.content[:ID_DIGITS] if frames and status == "ready" else None,
            frames.seconds if frames else None,
            tuple(dict.fromkeys(s.matches[0] for s, entry in pairs if entry)),
        )

    files = [
        *map(describe, listing.files.values()),
        *(ServedFile(p, titles[p], WAITING) for p in waiting),
    ]
    return sorted(
        files, key=lambda file: (file.status == "ready" and not file.problem, Path(file.path))
    )
