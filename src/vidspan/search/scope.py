"""The videos that one search goes through."""

from collections.abc import Callable, Iterable, Iterator, Mapping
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
        return self._streams(self.pictures())

    @cached_property
    def said(self) -> "Streams":
        return self._streams(self._files(lambda file: [file.lines]))

    def warn_if_mute(self, is_speech_wanted: bool) -> None:
        if is_speech_wanted and not self.said.streams:
            warn(
                "None of these videos has subtitles or a transcript. "
                "`vidspan index --transcribe` makes transcripts."
            )

    def pictures(self) -> Iterator[tuple[File, Stream]]:
        """Every file that has one, copies too."""
        return self._files(lambda file: self._pictures)

    def only(self, is_wanted: Callable[[str], bool]) -> "Scope":
        names = {path: name for path, name in self._names.items() if is_wanted(path)}
        return Scope(self._listing, names, self._pictures)

    def without_missing(self) -> "Scope":
        """Without files that were deleted, changed or unplugged since they were indexed."""
        files = self._listing.files
        return self.only(lambda path: path in files and files[path].state.holds_for(path))

    def without(self, stream: Stream) -> "Scope":
        own = {n: s for n, s in self._listing.streams[stream.content].items() if s != stream}
        listing = Listing(self._listing.files, self._listing.streams | {stream.content: own})
        return Scope(listing, self._names, self._pictures)

    def _files(self, serving: Callable[[File], list[str]]) -> Iterator[tuple[File, Stream]]:
        for file in filter(None, map(self._listing.files.get, self._names)):
            if stream := self._listing.first_of(file, serving(file)):
                yield file, stream

    def _streams(self, files: Iterable[tuple[File, Stream]]) -> "Streams":
        streams, videos = {}, dict[int, Video]()
        for file, stream in files:
            streams[key := stream.key] = stream
            videos.setdefault(key, Video(self._names[file.path], file))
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
