"""Drops moments that repeat a better one, in their own video or in a copy such as a proxy."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from vidspan.search.copies import MAX_LENGTH_DIFFERENCE, Signature, SignatureIndex, may_be_copies
from vidspan.search.scope import MissingFileError, Scope
from vidspan.streams.candidate import Candidate, Video
from vidspan.streams.frames.stream import FrameStream, unpack_frames
from vidspan.streams.regions.stored import with_regions
from vidspan.streams.regions.stream import RegionStream
from vidspan.streams.spec import IndexOptions

_PROXY_LENGTH_DIFFERENCE = 0.1  # seconds
_MAX_AS_LONG = 8  # files. More are a recorder's, and too many to read for each search.


def distinct(moments: Iterable[Candidate]) -> Iterator[Candidate]:
    """Yields those of one video's moments that repeat no earlier one."""
    listed: list[Candidate] = []
    for moment in moments:
        if not any(map(moment.is_like, listed)):
            listed.append(moment)
            yield moment


class Duplicates:
    """What one search has learnt of which videos are copies, and which moments it has listed."""

    def __init__(self, scope: Scope, options: IndexOptions) -> None:
        self._frames = scope.index(FrameStream(options))
        self._region_stream = RegionStream(options)  # whose index few searches need
        self._groups: dict[str, dict[str, Video]] = {}  # by content: it and its copies, shared
        self._by_length = defaultdict[int, list[Video]](list)
        self._signatures = SignatureIndex(options.encoders.image.name)
        self._quotes = dict[tuple[str, float], Video]()
        self._compare = cache(self._compare_once)

    def notice(self, moments: Iterable[Candidate]) -> None:
        """Looks for copies among these moments' videos, before any of the moments is listed."""
        for moment in moments:
            video = moment.video
            if moment.chain:  # a recorder's files are as long, and may well look alike
                self._groups.setdefault(video.content, {video.content: video})
            elif video.content not in self._groups:
                for one in (video, *self._possible_originals(video)):
                    self._meet(one)
            # Without frames to tell: two episodes can open with the same line, but a proxy is
            # also as long as its master.
            if (quote := moment.said or moment.written) and not self._has_frames(video):
                other = self._quotes.setdefault((quote, round(moment.start, 1)), video)
                if may_be_copies(other, video):
                    self._join(other, video)

    def in_originals(
        self, moments: Iterable[Candidate], judged: Container[str]
    ) -> Iterator[Candidate]:
        """Moves each moment to the best copy of its video. `judged` have verdicts, by content."""
        for moment in moments:
            copies = self._groups.get(moment.video.content, {}).values()
            best = max(copies, key=lambda video: (video.quality, video.path), default=moment.video)
            if moment.chain or best.content == moment.video.content:
                yield moment
            # A verdict on one thing among several is applied as the original's own are proposed.
            elif not (moment.is_of_one_thing and best.content in judged):
                yield replace(moment, video=best, end=min(moment.end, best.duration))

    def drop(self, moments: Iterable[Candidate]) -> Iterator[Candidate]:
        """Yields the distinct moments, each naming the copies of its video."""
        listed = defaultdict[str, list[Candidate]](list)
        for moment in moments:
            video = moment.video  # which `--then` may have moved to another file of its recording
            group = self._groups.get(video.content, {})
            crossed = [part.video.content for part in moment.parts]
            near = (other for content in {*group, *crossed} for other in listed[content])
            if not any(map(moment.is_like, near)):
                for content in crossed:
                    listed[content].append(moment)
                others = (other for other in group.values() if other.content != video.content)
                names = (name for other in others for name in (other.name, *other.copies))
                yield replace(moment, video=video._replace(copies=(*video.copies, *names)))

    def _possible_originals(self, video: Video) -> Iterator[Video]:
        """Better files of the same length, which need not have matched the query themselves."""
        keys = self._frames.keys_as_long_as(video.duration, _PROXY_LENGTH_DIFFERENCE)
        for key in keys if 1 < len(keys) <= _MAX_AS_LONG else ():
            with suppress(MissingFileError):
                if (other := self._frames.video(key)).quality > video.quality:
                    yield other

    def _meet(self, video: Video) -> None:
        """Reads no frames until two videos have about the same length."""
        if video.content in self._groups:
            return
        self._groups[video.content] = {video.content: video}
        slot = int(video.duration / MAX_LENGTH_DIFFERENCE)
        rivals = [other for n in (-1, 0, 1) for other in self._by_length[slot + n][:1]]
        self._by_length[slot].append(video)
        for one in [*rivals, video] if rivals else ():
            self._compare(one)

    def _compare_once(self, video: Video) -> None:
        if (key := self._frames.key_of(video.content)) is None:
            return
        features = unpack_frames(self._frames.read(key), as_float16=True)
        regions = self._frames.sibling(self._region_stream)
        if (key := regions.key_of(video.content)) is not None:
            features = with_regions(features, regions.read(key).arrays)
        if original := self._signatures.add(video, Signature.of(features)):
            self._join(original, video)

    def _has_frames(self, video: Video) -> bool:
        return self._frames.key_of(video.content) is not None

    def _join(self, one: Video, other: Video) -> None:
        group = self._groups[one.content]
        group |= self._groups[other.content]
        self._groups |= dict.fromkeys(group, group)
