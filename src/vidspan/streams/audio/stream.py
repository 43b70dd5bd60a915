"""The audio stream: an embedding for each second."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from vidspan.core.features import VideoFeatures
from vidspan.core.spans import between, split_evenly
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime.loaded_models import loaded_once
from vidspan.streams.spec import IndexOptions, StreamData, StreamSpec, VideoInput

if TYPE_CHECKING:  # it imports transformers
    from vidspan.encoders.audio.encoder import AudioEncoder

_MAX_CLIP_SECONDS = 2.0  # audio changes even where the frames do not


class AudioStream(StreamSpec):
    kind, matches = "sound", ("seen", "both", "any")
    has_rows = False

    @classmethod
    def is_enabled(cls, options: IndexOptions) -> bool:
        return options.encoders.audio is not None

    @property
    def encoder(self) -> ModelRef:
        assert self.options.encoders.audio
        return self.options.encoders.audio

    def encode(self, video: VideoInput) -> StreamData:
        with video.progress.task(f"Encoding audio of {video.path.name}", video.duration) as report:
            rows = _audio_encoder(self.encoder).encode(video.path, video.duration, report)
        return StreamData({"rows": rows.astype(np.float16)}, self.version)


def with_audio(video: VideoFeatures, data: StreamData | None) -> VideoFeatures:
    """Splits long clips, and attaches to each the mean audio embedding of its seconds."""
    if data is None:
        return video
    rows, lengths = data.arrays["rows"], np.diff(video.edges)
    parts = np.ceil(lengths / _MAX_CLIP_SECONDS).clip(min=1).astype(int)
    edges, clips = split_evenly(video.edges, parts)
    firsts = np.minimum(edges[:-1].round().astype(int), len(rows) - 1)
    stops = np.maximum(edges[1:].round().astype(int), firsts + 1)
    audio = [rows[a:b].mean(axis=0, dtype=np.float32) for a, b in zip(firsts, stops, strict=True)]
    times = np.where(parts[clips] > 1, between(edges).mean(axis=1), video.times[clips])
    embeddings = video.embeddings[clips]
    return replace(video, embeddings=embeddings, times=times, edges=edges, audio=np.array(audio))


@loaded_once
def _audio_encoder(model: ModelRef) -> "AudioEncoder":
    from vidspan.encoders.audio.encoder import AudioEncoder

    return AudioEncoder(model)
