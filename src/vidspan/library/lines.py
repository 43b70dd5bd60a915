"""What is said in a video, sentence by sentence with their meanings, as a stream of the store."""

import hashlib
import json
from pathlib import Path

import numpy as np

from vidspan.core.features import FeatureSpec
from vidspan.core.progress import Report
from vidspan.datasets.speech import sentences
from vidspan.encoders import meaning
from vidspan.encoders.source import Source
from vidspan.library.array_file import Arrays
from vidspan.library.listening import arrays_of, stored_transcript, transcript_of
from vidspan.library.store import FeatureStore, Stored
from vidspan.media.subtitles import Line, subtitles_of


def lines_of(
    video: Path,
    sidecars: list[Path],
    duration: float,
    transcriber: Source | None,
    store: FeatureStore,
) -> Stored | None:
    """From its subtitles, or else a transcript, which is made only if there is a transcriber."""
    lines = subtitles_of(video, sidecars)
    if not lines and transcriber:
        lines = transcript_of(video, duration, transcriber, store)
    lines = lines or stored_transcript(video, store)
    lines = [Line(a, min(b, duration), text) for a, b, text in sentences(lines) if a < duration]
    if not lines:
        return None

    def make(report: Report) -> Arrays:
        encoder = meaning.meaning_encoder(store.progress)
        embeddings = encoder.encode([line.text for line in lines]).astype(np.float16)
        return arrays_of(lines) | {"embeddings": embeddings}

    # Subtitles can change while the video does not, so they are part of the spec.
    digest = hashlib.sha256(json.dumps(lines).encode()).hexdigest()[:32]
    spec = FeatureSpec(meaning.SOURCE.name, meaning.SOURCE.revision, f"lines-1:{digest}")
    return store.stream(video, "lines", spec, duration, make)
