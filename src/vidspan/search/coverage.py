"""Finds the videos that a search cannot cover, by looking at the files as they are now."""

import time
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from vidspan.core.files import FileState
from vidspan.library import inventory
from vidspan.library.files.scanning import scan
from vidspan.library.folder_list import indexed_folders
from vidspan.search.scope import Scope

MAX_SCAN_SECONDS = 1.0  # spent looking for new videos; a home folder may hold millions of files
_QUICK_SECONDS = 0.05  # a survey that takes longer is reused
_REUSE = 20  # times its duration, so that surveys take at most a twentieth of the time


@dataclass
class Coverage:
    """Paths as the catalogue has them. A video that was deleted is no gap."""

    offline: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unindexed: list[str] = field(default_factory=list)
    unusable: list[str] = field(default_factory=list)
    absent: set[str] = field(default_factory=set)  # indexed, and now offline, changed or deleted
    links_out: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # of folders that could not be entered
    is_finished: bool = True  # whether every folder was looked through


_recent = WeakKeyDictionary[Scope, tuple[float, Coverage]]()  # each with its time of expiry


def survey(scope: Scope) -> Coverage:
    started = time.monotonic()
    expires, coverage = _recent.get(scope, (started, None))
    if coverage is None or started >= expires:
        coverage = known_gaps(scope)
        _add_new_videos(scope, coverage)
        if (seconds := time.monotonic() - started) > _QUICK_SECONDS:
            _recent[scope] = started + _REUSE * seconds, coverage
    return coverage


def known_gaps(scope: Scope) -> Coverage:
    """Checks the files that are in the catalogue."""
    coverage = Coverage()
    doubtful = {path for path, state in scope.states.items() if not state.is_unchanged(path)}
    coverage.unusable = sorted(scope.states.keys() - scope.usable - doubtful)
    if not doubtful:
        return coverage
    listing = scope.listing()
    files = listing.files.values()
    coverage.absent = {f.path for f in files if f.path in doubtful and not scope.is_current(f)}
    searched = {file.content for file in files if file.path not in coverage.absent}
    for path in sorted(coverage.absent - inventory.deleted_in(listing)):
        content = listing.files[path].content
        if FileState.at(path):
            coverage.changed.append(path)
        elif content and content not in searched:  # or else a copy stands for it
            coverage.offline.append(path)
    return coverage


def _add_new_videos(scope: Scope, coverage: Coverage) -> None:
    places = scope.roots
    if places is None:
        places = tuple(sorted({f for s in scope.storages for f in indexed_folders(s.store.home)}))
    found = scan(places, scope.boundary, deadline=time.monotonic() + MAX_SCAN_SECONDS)
    for path in (video.path for video in found.videos):
        if path not in scope.states and scope.name_of(path):
            state = FileState.at(path)  # an empty file or a broken link is never catalogued
            (coverage.unindexed if state and state.size else coverage.unusable).append(path)
    coverage.links_out, coverage.problems = found.links_out, found.problems
    coverage.is_finished = all(walk.is_finished for walk in found.walks.values())
