"""The registry of streams. A new stream needs one line here."""

from collections.abc import Callable
from typing import Any

from vidspan.streams.audio.stream import AudioStream
from vidspan.streams.frame_retriever import FrameRetriever
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.regions.stream import RegionStream
from vidspan.streams.retriever import Query, Retriever
from vidspan.streams.spec import IndexOptions, StreamSpec
from vidspan.streams.speech.retriever import TranscriptRetriever
from vidspan.streams.speech.stream import SpeechStream

# Each stream with its retriever. The first that a job encodes sets the video's duration.
STREAMS: dict[type[StreamSpec], Callable[[Any, Query], Retriever] | None] = {
    FrameStream: FrameRetriever,
    RegionStream: None,  # these two are read along with the frames
    AudioStream: None,
    SpeechStream: TranscriptRetriever,
}


def streams_for(options: IndexOptions, match: str | None = None) -> list[StreamSpec]:
    """Returns the enabled streams: all, or those that a value of `--match` reads."""
    enabled = (stream(options) for stream in STREAMS if stream.is_enabled(options))
    return [stream for stream in enabled if match is None or match in stream.matches]


def match_values() -> list[str]:
    return list(dict.fromkeys(match for stream in STREAMS for match in stream.matches))
