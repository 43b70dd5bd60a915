"""The videos that one search goes through."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from vidspan.core.errors import warn
from vidspan.library.catalogue import File, Listing, Stream


@dataclass(frozen=True)
class Video:
    name: str  # as it is to be shown
    file: File


class Scope:
    """Each content once, under the first of its names."""

    def __init__(self, listing: Listing, names: Mapping[str, str], pictures: Iterable[str]) -> None:
        """`names` has the paths to search. `pictures` names the streams that serve, best first."""
        self._listing, self._names, self._pictures = listing, names, list(pictures)

    @cached_property
    def seen(self) -> "Streams":
        return self._streams(lambda file: self._pictures)

    @cached_property
    def said(self) -> "Streams":
        return self._streams(lambda file: [file.lines])

    def warn_if_mute(self, is_speech_wanted: bool) -> None:
        if is_speech_wanted and not self.said.streams:
            warn(
                "None of these videos has subtitles or a transcript. "
                "`vidspan index --transcribe` makes transcripts."
            )

    def without_missing(self) -> "Scope":
        """Without files that were deleted, changed or unplugged since they were indexed."""
        files = self._listing.files
        names = {
            path: name
            for path, name in self._names.items()
            if path in files and files[path].state.holds_for(path)
        }
        return Scope(self._listing, names, self._pictures)

    def without(self, stream: Stream) -> "Scope":
        own = {n: s for n, s in self._listing.streams[stream.content].items() if s != stream}
        listing = Listing(self._listing.files, self._listing.streams | {stream.content: own})
        return Scope(listing, self._names, self._pictures)

    def _streams(self, serving: Callable[[File], list[str]]) -> "Streams":
        streams, videos = {}, dict[int, Video]()
        for path, name in self._names.items():
            file = self._listing.files.get(path)
            if file and (stream := self._listing.first_of(file, serving(file))):
                streams[key := stream.key] = stream
                videos.setdefault(key, Video(name, file))
        return Streams(streams, videos)


@dataclass(frozen=True)
class Streams:
    """Of one kind. Both are by key."""

    streams: dict[int, Stream]
    videos: dict[int, Video]

    @cached_property
    def other_seconds(self) -> float:
        """How much there is beside the longest video, which a grounder allows for by itself."""
        seconds = [stream.seconds for stream in self.streams.values()]
        return sum(seconds) - max(seconds, default=0.0)
