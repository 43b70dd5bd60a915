"""Tells which files are one recording: what a camera filmed without a break.

Names only suggest a file's neighbours. Its times must not deny them, and the pictures at the join
must agree.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from vidspan.core.recording import as_instant
from vidspan.library.catalogue.catalogue import FileEntry
from vidspan.media.chapters import earlier_chapters, next_chapter
from vidspan.media.images import Pixels
from vidspan.search.scope import Scope
from vidspan.streams.regions import views
from vidspan.streams.regions.stored import ENDS
from vidspan.streams.regions.stream import RegionStream
from vidspan.streams.spec import IndexOptions

_CLOCK_SECONDS = 3.0  # by which stated times may be off: they are rounded, and files may overlap
_WRITING_SECONDS = 30.0  # by which a file may be closed later than it should
_LONGEST_FILE_SECONDS = 3600.0
_LONGEST_PART_SECONDS = 6 * 3600.0  # of a recording, that is searched at once
# As in 20240531_143005, or in 2024-05-31/14/door/30.05.
_NAMED_TIME = re.compile(
    r"(20\d\d)\D?(\d\d)\D?(\d\d)\D{0,3}(\d\d)(?:[/\\][^/\\]+[/\\]|\D?)(\d\d)\D?(\d\d)", re.ASCII
)
_NUMBER = re.compile(r"\d{1,20}", re.ASCII)


class _File(NamedTuple):
    entry: FileEntry
    seconds: float
    key: int  # of its regions


class Recordings:
    """The recordings among a scope's files. Each file is looked at only when it is asked about."""

    def __init__(self, scope: Scope, options: IndexOptions) -> None:
        self._scope, self._stream = scope, RegionStream(options)
        self._file, self._ends = cache(self._look_up), cache(self._read_ends)
        self._runs_on = cache(self._compare)

    def after(self, path: str) -> str | None:
        return next((to for to in self._suggested(path, 1) if self._runs_on(path, to)), None)

    def before(self, path: str) -> str | None:
        return next((one for one in self._suggested(path, -1) if self._runs_on(one, path)), None)

    def leading_to(self, path: str, seconds: float) -> Iterator[str]:
        """The files that hold so many seconds before this one, from the nearest."""
        return self._walk(self.before, path, seconds)

    def following(self, path: str, seconds: float) -> Iterator[str]:
        return self._walk(self.after, path, seconds)

    def seconds(self, path: str) -> float:
        return file.seconds if (file := self._file(path)) else 0.0

    def each(self) -> list[Scope]:
        """A scope for each recording, or part of a long one, and for each other distinct video."""
        scopes, taken = list[Scope](), set[str]()
        for first in sorted(self._scope.usable):
            if first in taken or self.before(first) or not self.after(first):
                continue
            parts, seconds, path = [list[str]()], 0.0, first
            while path and path not in taken:
                if seconds >= _LONGEST_PART_SECONDS:
                    parts, seconds = [*parts, []], 0.0
                parts[-1].append(path)
                taken.add(path)
                seconds, path = seconds + self.seconds(path), self.after(path) or ""
            scopes += [self._scope.at(*paths) for paths in parts]
        return scopes + self._scope.only(lambda path: path not in taken).each_video()

    def _walk(self, step: Callable[[str], str | None], path: str, seconds: float) -> Iterator[str]:
        while seconds > 0 and (path := step(path) or ""):
            yield path
            seconds -= self.seconds(path)

    def _suggested(self, path: str, step: int) -> Iterator[str]:
        """The files whose names come just after this one's, or just before."""
        if started := _named_time(path):
            times, paths = self._by_time[_pattern(path)]
            if step > 0:
                first = bisect_left(times, started + self.seconds(path) - _CLOCK_SECONDS)
                stop = bisect_right(times, started + self.seconds(path) + _CLOCK_SECONDS)
                yield from (other for other in paths[first:stop] if other != path)
            else:  # several cameras may share a folder, and each file's length is its own
                first = bisect_left(times, started - _LONGEST_FILE_SECONDS)
                yield from reversed(paths[first : bisect_left(times, started)][-64:])
            return
        chapters = [next_chapter(Path(path))] if step > 0 else earlier_chapters(Path(path))[-1:]
        names = [*map(str, filter(None, chapters)), *_counted_on(path, step)]
        yield from (name for name in names if name in self._scope.usable)

    def _compare(self, earlier: str, later: str) -> bool:
        first, second = self._file(earlier), self._file(later)
        if not (first and second and _times_agree(first, second)):
            return False
        ours, theirs = self._ends(first.key), self._ends(second.key)
        return ours is not None and theirs is not None and views.runs_on(ours[1], theirs[0])

    def _look_up(self, path: str) -> _File | None:
        entry, index = (
            self._scope.at(path).listing().files.get(path),
            self._scope.index(self._stream),
        )
        if not (entry and (key := index.key_of(entry.content)) is not None):
            return None
        return _File(entry, index.seconds(key), key)

    def _read_ends(self, key: int) -> Pixels | None:
        """A file's first and last frame. None if it was stored without them."""
        ends = self._scope.index(self._stream).read(key).arrays.get(ENDS)
        return None if ends is None else ends.copy()

    @cached_property
    def _by_time(self) -> dict[str, tuple[list[float], list[str]]]:
        """The files that are named after a time, in order, by what else their paths say."""
        named = sorted((time, path) for path in self._scope.usable if (time := _named_time(path)))
        groups = defaultdict[str, tuple[list[float], list[str]]](lambda: ([], []))
        for time, path in named:
            times, paths = groups[_pattern(path)]
            times.append(time)
            paths.append(path)
        return groups


def recordings_in(scope: Scope, options: IndexOptions) -> Recordings:
    """The same ones for as long as the scope lasts, so that a server reads each join once."""
    known: Recordings = scope.derived.setdefault((Recordings, options), Recordings(scope, options))
    return known


def _times_agree(first: _File, second: _File) -> bool:
    """By the best times that both have: in their tags, in their names, or of their writing."""
    tags = [file.entry.recording and file.entry.recording.time_at(0) for file in (first, second)]
    names = [_named_time(file.entry.path) for file in (first, second)]
    if tags[0] and tags[1] and tags[0] != tags[1]:  # a splitter gives every piece the same tag
        apart = (as_instant(tags[1]) - as_instant(tags[0])).total_seconds()
    elif names[0] and names[1]:
        apart = names[1] - names[0]
    else:  # copying changes these times, so they can only show a break
        written_apart = (second.entry.state.modified - first.entry.state.modified) / 1e9
        return written_apart < second.seconds + _WRITING_SECONDS
    return abs(apart - first.seconds) <= _CLOCK_SECONDS


def _named_time(path: str) -> float | None:
    """The time in a path, in seconds. It must end in the file's own name."""
    name_starts = len(path) - len(Path(path).name)
    for found in _NAMED_TIME.finditer(path):
        if found.end() > name_starts:
            try:
                time = datetime.strptime("".join(found.groups()), "%Y%m%d%H%M%S")
            except ValueError:
                continue
            return as_instant(time).timestamp()
    unix = re.search(r"(?<!\d)[12]\d{9}(?!\d)", Path(path).stem, re.ASCII)
    return float(unix[0]) if unix else None


def _pattern(path: str) -> str:
    return _NUMBER.sub("#", path)


def _counted_on(path: str, step: int) -> Iterator[str]:
    """The paths that differ by a step in one number of the file's name."""
    file = Path(path)
    for found in _NUMBER.finditer(file.stem):
        number = str(int(found[0]) + step)
        for digits in dict.fromkeys([number.zfill(len(found[0])), number]):
            stem = file.stem[: found.start()] + digits + file.stem[found.end() :]
            yield str(file.with_stem(stem))
