"""The speech stream: each sentence of the subtitles or the transcript, with its embedding."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from vidspan.core.features import FeatureSpec, Line
from vidspan.core.files import FileState
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.sentence import encoder as sentence_encoder
from vidspan.media.sidecars import Sidecars
from vidspan.streams.spec import StreamData, StreamSpec, VideoInput
from vidspan.streams.speech.sentences import sentences
from vidspan.streams.speech.transcript import Transcript, pack_lines, unpack_lines


@dataclass(frozen=True)
class SpeechStream(StreamSpec):
    kind, matches = "lines", ("said", "both")
    if_missing = (
        "None of these videos has subtitles or a transcript. "
        "`vidspan index --transcribe` makes transcripts."
    )
    sidecars: tuple[Path, ...] = ()
    lines: tuple[Line, ...] = ()

    @property
    def encoder(self) -> ModelRef:
        return sentence_encoder.SENTENCE_MODEL

    @property
    def version(self) -> FeatureSpec:
        """The version, with a digest of the lines: subtitles can change without the video."""
        sampling = f"lines-1:{_digest(*self.lines)[:32]}"
        return FeatureSpec(self.encoder.name, self.encoder.revision, sampling)

    def file_names(self) -> list[str]:
        return []

    def for_path(self, path: Path) -> tuple[Self, str]:
        """Puts the transcriber last in the digest, so its lines stay valid without one."""
        sidecars, model = tuple(self._sidecars.of(path)), self.options.transcriber
        read = _digest(self.encoder.revision, [(p.name, FileState.at(p)) for p in sidecars])[:16]
        transcribed = _digest(model.name, model.revision)[:16] if model else ""
        return replace(self, sidecars=sidecars), read + transcribed

    def resolve(self, video: VideoInput) -> Self | None:
        """Binds the subtitles, or else a transcript, which only a transcriber can create."""
        from vidspan.media.subtitles import subtitles_of  # slow to import

        lines, duration = subtitles_of(video.path, list(self.sidecars)), video.duration
        if not lines and self.options.transcriber:
            lines = unpack_lines(video.load(Transcript(self.options)))
        lines = lines or unpack_lines(video.latest(Transcript.kind))
        lines = [Line(a, min(b, duration), text) for a, b, text in sentences(lines) if a < duration]
        return replace(self, lines=tuple(lines)) if lines else None

    def encode(self, video: VideoInput) -> StreamData:
        encoder = sentence_encoder.load_sentence_encoder(video.progress)
        with video.progress.task(f"Encoding speech of {video.path.name}"):
            embeddings = encoder.encode([line.text for line in self.lines]).astype(np.float16)
        return StreamData(pack_lines(self.lines) | {"embeddings": embeddings}, self.version)

    def texts(self, data: StreamData) -> list[str]:
        return [line.text for line in unpack_lines(data)]

    @cached_property
    def _sidecars(self) -> Sidecars:
        return Sidecars()


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
