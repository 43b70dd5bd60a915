"""Timed lines of text, said or written: their arrays, and their sentence embeddings."""

import json
from collections.abc import Sequence

import numpy as np

from vidspan.core.features import Line
from vidspan.core.spans import Floats, as_spans
from vidspan.encoders.cosines import cosine_scale
from vidspan.encoders.sentence import encoder as sentence_encoder
from vidspan.streams.checkpoints import checkpoints, resumed
from vidspan.streams.spec import Arrays, StreamData, StreamSpec, VideoInput

_BATCH = 256  # texts between reports of progress


def pack_lines(lines: Sequence[Line]) -> Arrays:
    texts = np.frombuffer(json.dumps([line.text for line in lines]).encode(), np.uint8)
    return {"spans": as_spans([line[:2] for line in lines]), "texts": texts}


def unpack_lines(data: StreamData | None) -> list[Line]:
    if data is None:
        return []
    spans, texts = data.arrays["spans"].tolist(), json.loads(data.arrays["texts"].tobytes())
    return [Line(start, end, text) for (start, end), text in zip(spans, texts, strict=True)]


def with_embeddings(
    stream: StreamSpec, video: VideoInput, arrays: Arrays, texts: Sequence[str]
) -> StreamData:
    """Adds the texts' embeddings to a stream's other arrays, resuming an interrupted run."""
    rows = list(resumed(stream, video).get("embeddings", ()))

    def snapshot() -> Arrays:
        return arrays | {
            "embeddings": np.array(rows, np.float16) if rows else np.zeros((0, 0), np.float16)
        }

    label = f"Encoding {len(texts)} lines of {video.path.name}"
    with checkpoints(stream, video, snapshot) as step:
        if len(rows) < len(texts):
            encoder = sentence_encoder.load_sentence_encoder(video.progress)
            with video.progress.task(label, len(texts), len(rows)) as report:
                while batch := texts[len(rows) : len(rows) + _BATCH]:
                    rows += list(encoder.encode(batch).astype(np.float16))
                    report(len(rows))
                    step()
    return StreamData(snapshot(), stream.version)


def meaning_score(cosine: Floats | float) -> float:
    """The probability that a line means what the query does."""
    return float(cosine_scale(sentence_encoder.SENTENCE_MODEL.name).probability(cosine))
