"""The registry of streams. A new stream needs one line here."""

from collections.abc import Callable
from typing import Any

from vidspan.streams.audio.stream import AudioStream
from vidspan.streams.frame_retriever import FrameRetriever
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.regions.stream import RegionStream
from vidspan.streams.retriever import Query, Retriever
from vidspan.streams.sounds.retriever import SoundRetriever
from vidspan.streams.sounds.stream import SoundStream
from vidspan.streams.spec import IndexOptions, StreamSpec
from vidspan.streams.speech.retriever import TranscriptRetriever
from vidspan.streams.speech.stream import SpeechStream
from vidspan.streams.written.retriever import WrittenRetriever
from vidspan.streams.written.stream import WrittenStream

# Each stream with its retriever. The first that a job encodes sets the video's duration.
STREAMS: dict[type[StreamSpec], Callable[[Any, Query], Retriever] | None] = {
    FrameStream: FrameRetriever,
    RegionStream: None,  # these two are read along with the frames
    AudioStream: None,
    SpeechStream: TranscriptRetriever,
    WrittenStream: WrittenRetriever,
    SoundStream: SoundRetriever,
}


def streams_for(options: IndexOptions, match: str | None = None) -> list[StreamSpec]:
    """Returns the enabled streams: all, or those that a value of `--match` reads."""
    enabled = (stream(options) for stream in STREAMS if stream.is_enabled(options))
    return [stream for stream in enabled if match is None or match in stream.matches]


def streams_to_encode(options: IndexOptions, match: str | None = None) -> list[StreamSpec]:
    """As `streams_for`, without the optional streams that neither argument asks for by name."""
    asked = {match, *options.requested}
    return [s for s in streams_for(options, match) if not s.is_optional or s.matches[0] in asked]


def match_values() -> list[str]:
    return list(dict.fromkeys(match for stream in STREAMS for match in stream.matches))
