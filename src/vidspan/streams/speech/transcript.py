"""A video's transcript. It is stored, but searched only through the speech stream."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from vidspan.core.features import Line
from vidspan.core.spans import as_spans
from vidspan.encoders.model_ref import MAX_LOADED_MODELS, ModelRef
from vidspan.streams.spec import Arrays, StreamData, StreamSpec, VideoInput

if TYPE_CHECKING:  # it imports transformers
    from vidspan.encoders.audio.transcriber import Transcriber


class Transcript(StreamSpec):
    kind = "speech"

    @property
    def encoder(self) -> ModelRef:
        assert self.options.transcriber
        return self.options.transcriber

    def encode(self, video: VideoInput) -> StreamData:
        with video.progress.task(f"Transcribing {video.path.name}", video.duration) as report:
            lines = _transcriber(self.encoder).transcribe(video.path, video.duration, report)
        return StreamData(pack_lines(lines), self.version)


def pack_lines(lines: Sequence[Line]) -> Arrays:
    texts = np.frombuffer(json.dumps([line.text for line in lines]).encode(), np.uint8)
    return {"spans": as_spans([line[:2] for line in lines]), "texts": texts}


def unpack_lines(data: StreamData | None) -> list[Line]:
    if data is None:
        return []
    spans, texts = data.arrays["spans"].tolist(), json.loads(data.arrays["texts"].tobytes())
    return [Line(start, end, text) for (start, end), text in zip(spans, texts, strict=True)]


@lru_cache(maxsize=MAX_LOADED_MODELS)
def _transcriber(model: ModelRef) -> "Transcriber":
    from vidspan.encoders.audio.transcriber import Transcriber

    return Transcriber(model)
