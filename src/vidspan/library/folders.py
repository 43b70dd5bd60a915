"""Finding the videos in a folder."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from vidspan.core.errors import VidspanError, excerpt, reason, some_of, warn

VIDEO_SUFFIXES = (
    *(".3gp", ".asf", ".avi", ".dv", ".flv", ".gif", ".m2ts", ".m2v", ".m4v", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv"),
)


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """At any depth, without hidden files and without following links to folders."""
    if not folder.is_dir():
        raise VidspanError(f"{folder}: no such folder. Check the path.")

    def pass_over(error: OSError) -> None:
        warn(f"{error.filename}: this folder cannot be read ({reason(error)}), and is skipped.")

    found = []
    for parent, folders, names in os.walk(folder, onerror=pass_over):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(path for path in found if path.suffix.lower() in suffixes)


def locate(names: Iterable[str], folder: Path, suffixes: Collection[str]) -> dict[str, Path]:
    """The file for each video that annotations name. All missing ones are reported at once."""
    files = defaultdict(list)
    for path in files_in(folder, suffixes):
        relative = path.relative_to(folder)
        spellings = [relative.as_posix(), relative.with_suffix("").as_posix(), path.name, path.stem]
        for spelling in dict.fromkeys(spellings):
            files[_normal(spelling)].append(path)

    located, missing = {}, []
    for name in dict.fromkeys(names):
        matches = next((files[key] for key in _keys(name) if key in files), [])
        matches = [path for path in matches if path == folder / name] or matches
        if len(matches) > 1:
            raise VidspanError(
                f"{folder}: the video {excerpt(name)} could be any of "
                f"{some_of([str(path.relative_to(folder)) for path in matches])}. "
                "Name it in full in the annotations, or keep only one."
            )
        if matches:
            located[name] = matches[0]
        else:
            missing.append(name)
    if missing:
        raise VidspanError(
            f"{folder}: there is no file for {len(missing)} of the annotated videos: "
            f"{some_of(missing, 20)}. Add them, or take them out of the annotations."
        )
    return located


def _normal(name: str) -> str:
    """macOS stores accents apart from their letters, and Windows turns slashes round."""
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _keys(name: str) -> list[str]:
    """What a name may refer to, from the most to the least exact."""
    path = PurePosixPath(_normal(name))
    stem = path.stem if path.suffix.lower() in VIDEO_SUFFIXES else path.name
    bare = str(path.parent / stem)  # a feature file has another suffix
    # ActivityNet's ids start with "v_", and its downloaded files often do not.
    return [str(path), path.name, bare, stem, stem.removeprefix("v_"), f"v_{stem}"]
