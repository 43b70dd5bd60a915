"""A video's transcript. It is stored, but searched only through the speech stream."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from vidspan.core.features import FeatureSpec, Line
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime.loaded_models import loaded_once
from vidspan.streams.lines import pack_lines, unpack_lines
from vidspan.streams.spec import StreamData, StreamSpec, VideoInput
from vidspan.streams.speech.words import pack_words, unpack_words

if TYPE_CHECKING:  # it imports transformers
    from vidspan.encoders.audio.transcriber import Transcriber


WITHOUT_VOICE_DETECTOR = "speech-1"  # an older method, whose transcripts may have invented lines


@dataclass(frozen=True)
class Transcript(StreamSpec):
    kind = "speech"

    @property
    def encoder(self) -> ModelRef:
        assert self.options.transcriber
        return self.options.transcriber

    @property
    def version(self) -> FeatureSpec:
        return replace(super().version, sampling="speech-2")

    def encode(self, video: VideoInput) -> StreamData:
        kept, words, start = list[Line](), list[Line](), 0.0
        if beginning := video.beginning(self):
            earlier = unpack_lines(beginning.data)
            # A line that ran to the end may have been cut off, so it is heard again.
            start = min([beginning.until, *(a for a, b, _ in earlier if b > beginning.until)])
            kept = [line for line in earlier if line.start < start]
            words = [word for word in unpack_words(beginning.data) if word.start < start]
        with video.progress.task(f"Transcribing {video.path.name}", video.duration) as report:
            new = _transcriber(self.encoder).transcribe(video.path, video.duration, report, start)
        return StreamData(
            pack_lines(kept + new.lines) | pack_words(words + new.words), self.version
        )


def stored_transcript(video: VideoInput) -> StreamData | None:
    """Returns the newest transcript, of those made with a voice detector if there are any."""
    return min(video.stored(Transcript.kind), key=may_be_invented, default=None)


def may_be_invented(transcript: StreamData) -> bool:
    return transcript.spec.sampling == WITHOUT_VOICE_DETECTOR


@loaded_once
def _transcriber(model: ModelRef) -> "Transcriber":
    from vidspan.encoders.audio.transcriber import Transcriber

    return Transcriber(model)
