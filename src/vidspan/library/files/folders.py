"""Finds video and feature files in folders."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from vidspan.core.errors import VidspanError, excerpt, some_of
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.library.files.walking import suffix_of, walk


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Lists files recursively, except hidden ones."""
    if not folder.is_dir():
        raise VidspanError(f"{folder}: no such folder. Check the path.")
    walked = walk(os.fspath(folder))
    walked.report()
    return sorted(Path(file) for file in walked.files if suffix_of(file) in suffixes)


def locate(names: Iterable[str], folder: Path | None, suffixes: Collection[str]) -> dict[str, Path]:
    """Maps annotated video names to files, and reports all missing ones at once.

    An absolute path needs no folder.
    """
    located, missing = match_names(
        names, folder, files_in(folder, suffixes) if folder else [], suffixes
    )
    if missing:
        raise VidspanError(
            f"{folder or 'The labels'}: "
            f"there is no file for {len(missing)} of the annotated videos: "
            f"{some_of(missing, 20)}. Add them, or take them out of the annotations."
        )
    return located


def match_names(
    names: Iterable[str], folder: Path | None, among: Iterable[Path], suffixes: Collection[str]
) -> tuple[dict[str, Path], list[str]]:
    """Maps names to some of a folder's files, and lists those that fit none."""
    files = defaultdict(list)
    for path in among:
        relative = path.relative_to(folder or "")
        spellings = [relative.as_posix(), relative.with_suffix("").as_posix(), path.name, path.stem]
        for spelling in dict.fromkeys(spellings):
            files[_normalise(spelling)].append(path)

    located, missing = {}, []
    for name in dict.fromkeys(names):
        matches = next((files[key] for key in _keys(name) if key in files), [])
        matches = [path for path in matches if _folders_agree(name, path.relative_to(folder or ""))]
        exact = [path for path in matches if path == Path(folder or "", name)]
        matches = _as_absolute(name, suffixes) or exact or matches
        if len(matches) > 1:
            raise VidspanError(
                f"{folder}: the video {excerpt(name)} could be any of "
                f"{some_of([str(path.relative_to(folder or '')) for path in matches])}. "
                "Name it in full in the annotations, or keep only one."
            )
        if matches:
            located[name] = matches[0]
        else:
            missing.append(name)
    _check_distinct(located)
    return located, missing


def _folders_agree(name: str, file: Path) -> bool:
    """Whether the innermost folders that both name are the same. Cameras reuse files' names."""
    named, actual = (PurePosixPath(_normalise(path)).parts[-2::-1] for path in (name, str(file)))
    return all(
        one.casefold() == other.casefold() for one, other in zip(named, actual, strict=False)
    )


def _check_distinct(located: dict[str, Path]) -> None:
    """Refuses names in different folders that were both taken for one file."""
    longest: dict[Path, str] = {}
    for name in sorted(located, key=len, reverse=True):
        other = longest.setdefault(file := located[name], name)
        if not (Path(other).is_absolute() or _folders_agree(name, Path(_normalise(other)))):
            raise VidspanError(
                f"{file}: both {excerpt(other)} and {excerpt(name)} would be this video. "
                "Give the folder that holds both of their folders."
            )


def _as_absolute(name: str, suffixes: Collection[str]) -> list[Path]:
    """Returns the file that an absolute name refers to. Annotations are NFC; it may be NFD."""
    if not (Path(name).is_absolute() and Path(name).suffix.lower() in suffixes):
        return []
    spellings = (name, unicodedata.normalize("NFD", name))
    return [Path(form) for form in spellings if os.path.isfile(form)][:1]  # noqa: PTH113 (may raise)


def _normalise(name: str) -> str:
    # macOS decomposes accents, and Windows uses backslashes.
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _keys(name: str) -> list[str]:
    """Returns the lookup keys for a name, from the most to the least exact."""
    path = PurePosixPath(_normalise(name))
    stem = path.stem if path.suffix.lower() in VIDEO_SUFFIXES else path.name
    bare = str(path.parent / stem)  # a feature file has another suffix
    # ActivityNet's ids start with "v_", and its downloaded files often do not.
    return [str(path), path.name, bare, stem, stem.removeprefix("v_"), f"v_{stem}"]
