"""A video's transcript. It is stored, but searched only through the speech stream."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from vidspan.core.features import FeatureSpec
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime.loaded_models import loaded_once
from vidspan.streams.lines import pack_lines, unpack_lines
from vidspan.streams.spec import StreamData, StreamSpec, VideoInput

if TYPE_CHECKING:  # it imports transformers
    from vidspan.encoders.audio.transcriber import Transcriber


WITHOUT_VOICE_DETECTOR = "speech-1"  # the method of the first release


@dataclass(frozen=True)
class Transcript(StreamSpec):
    kind = "speech"
    method: str = "speech-2"

    @property
    def encoder(self) -> ModelRef:
        assert self.options.transcriber
        return self.options.transcriber

    @property
    def version(self) -> FeatureSpec:
        return replace(super().version, sampling=self.method)

    def resolve(self, video: VideoInput) -> Self:
        """Keeps an earlier method's transcript, which may have taken hours, unless it is empty."""
        old = replace(self, method=WITHOUT_VOICE_DETECTOR)
        if self == old or self.options.retranscribe or video.has(self) or not video.has(old):
            return self
        return old if unpack_lines(video.load(old)) else self

    def encode(self, video: VideoInput) -> StreamData:
        with video.progress.task(f"Transcribing {video.path.name}", video.duration) as report:
            lines = _transcriber(self.encoder).transcribe(video.path, video.duration, report)
        return StreamData(pack_lines(lines), self.version)


@loaded_once
def _transcriber(model: ModelRef) -> "Transcriber":
    from vidspan.encoders.audio.transcriber import Transcriber

    return Transcriber(model)
