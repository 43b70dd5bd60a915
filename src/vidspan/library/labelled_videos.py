"""Finds the very videos that were labelled in the web UI, whatever has become of their names."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from vidspan.core.errors import VideoError, VidspanError, some_of, warn
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.core.progress import Progress
from vidspan.datasets.example import Example
from vidspan.library.files.folders import locate
from vidspan.library.storage import LibraryStorage
from vidspan.library.store.feature_store import default_home


def with_their_videos(
    examples: list[Example], folder: Path | None, progress: Progress, *, may_be_gone: bool = False
) -> list[Example]:
    """Follows videos that have moved, and leaves out the labels of those that are gone.

    If videos `may_be_gone`, it leaves out only those whose name now stands for other footage.
    """
    storage = LibraryStorage(default_home())

    def places(name: str, content: str) -> Iterator[tuple[str, Path]]:
        """Yields the files that it may be, each with the name under which `locate` finds it."""
        with suppress(VidspanError):
            yield name, locate([name], folder, VIDEO_SUFFIXES)[name]
        yield from ((path, Path(path)) for path in storage.catalogue.copies(content).files)

    @cache
    def name_now(name: str, content: str) -> str | None:
        for found, path in places(name, content):
            with suppress(VideoError):
                if storage.store.fingerprints.of(path, progress) == content:
                    return found
        return name if may_be_gone and not os.path.exists(name) else None  # noqa: PTH110

    names = [name_now(e.video, e.content) if e.content else e.video for e in examples]
    pairs = list(zip(examples, names, strict=True))
    if lost := list(dict.fromkeys(example.video for example, name in pairs if name is None)):
        listed = some_of([Path(name).name for name in lost])
        problem = (
            f"{len(lost)} of the labelled videos are gone or changed: {listed}. "
            "If they have moved, run `vidspan index` on their folder."
        )
        if not any(names):
            raise VidspanError(problem)
        warn(f"{names.count(None)} queries are left out, as {problem}")
    return [replace(example, video=name) for example, name in pairs if name]


def with_fingerprints(
    examples: list[Example], folder: Path | None, progress: Progress
) -> list[Example]:
    """Adds what the labels of other tools lack: the fingerprint of each one's video."""
    fingerprints = LibraryStorage(default_home()).store.fingerprints
    files = locate((e.video for e in examples if not e.content), folder, VIDEO_SUFFIXES)
    contents = {name: fingerprints.of(file, progress) for name, file in files.items()}
    return [replace(e, content=e.content or contents[e.video]) for e in examples]
