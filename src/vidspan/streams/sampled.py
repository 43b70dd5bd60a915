"""The base of the streams that the image encoder makes, at one of several qualities."""

from abc import ABC
from dataclasses import replace
from typing import Self

from vidspan.core.quality import DEFAULT_QUALITY, Quality
from vidspan.encoders.model_ref import ModelRef
from vidspan.streams.spec import StreamSpec, VideoInput


class SampledStream(StreamSpec, ABC):
    """Without a quality in its options, it takes the best that is stored."""

    matches = ("seen", "both", "any")

    @property
    def encoder(self) -> ModelRef:
        return self.options.encoders.image

    @property
    def quality(self) -> Quality:
        return self.options.quality or DEFAULT_QUALITY

    def file_names(self) -> list[str]:
        return [stream.file_name for stream in self._acceptable()]

    def resolve(self, video: VideoInput) -> Self:
        return next(filter(video.has, self._acceptable()), self)

    def _acceptable(self) -> list[Self]:
        qualities = [self.options.quality] if self.options.quality else reversed(Quality)
        return [replace(self, options=replace(self.options, quality=each)) for each in qualities]
