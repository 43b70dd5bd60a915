"""The speech stream: each sentence of the subtitles or the transcript, with its embedding."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from vidspan.core.features import FeatureSpec, Line
from vidspan.core.files import FileState
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.sentence import encoder as sentence_encoder
from vidspan.media.subtitles.sidecars import Sidecar, Sidecars
from vidspan.streams.lines import pack_lines, unpack_lines, with_embeddings
from vidspan.streams.spec import Remark, StreamData, StreamSpec, VideoInput
from vidspan.streams.speech.sentences import sentences
from vidspan.streams.speech.transcript import Transcript, may_be_invented, stored_transcript
from vidspan.streams.speech.words import pack_words, unpack_words

_READER = 3  # raise it when subtitles are read differently, so that they are read again
MAY_BE_INVENTED = "its transcript was made without a voice detector, so it may have invented lines."
TRANSCRIBE_AGAIN = "`vidspan index --transcribe` makes it again."


@dataclass(frozen=True)
class SpeechStream(StreamSpec):
    kind, matches = "lines", ("said", "both", "any")
    if_missing = "subtitles or a transcript"
    how_to_add = "`vidspan index --transcribe` makes transcripts."
    sidecars: tuple[Sidecar, ...] = ()
    lines: tuple[Line, ...] = ()
    words: tuple[Line, ...] = ()  # of a transcript

    @property
    def encoder(self) -> ModelRef:
        return sentence_encoder.SENTENCE_MODEL

    @property
    def version(self) -> FeatureSpec:
        """The version, with a digest of the lines: subtitles can change without the video."""
        sampling = f"lines-1:{_digest(*self.lines, *self.words)[:32]}"
        return FeatureSpec(self.encoder.name, self.encoder.revision, sampling)

    def file_names(self) -> list[str]:
        return []

    def for_path(self, path: Path) -> tuple[Self, str]:
        """Puts the transcriber last in the digest, so its lines stay valid without one."""
        passed_over, model = self.links_out(path), self.options.transcriber
        sidecars = tuple(s for s in self._sidecars.of(path) if s.path not in passed_over)
        files = [(sidecar.path.name, FileState.at(sidecar.path)) for sidecar in sidecars]
        read = _digest(_READER, self.encoder.revision, files)[:16]
        # A stored digest without the plus sign may stand for a transcript of the older method.
        transcribed = _digest(model.name, model.revision)[:16] + "+" if model else ""
        return replace(self, sidecars=sidecars), read + transcribed

    def links_out(self, path: Path) -> list[Path]:
        if (boundary := self.options.boundary) is None:
            return []
        return [s.path for s in self._sidecars.of(path) if not boundary.contains(s.path)]

    def resolve(self, video: VideoInput) -> Self | None:
        """Binds the subtitles, or else a transcript, which only a transcriber can create."""
        from vidspan.media.subtitles.reader import subtitles_of  # slow to import

        duration, transcript = video.duration, None
        if not (lines := subtitles_of(video.path, self.sidecars, duration, video.notes.append)):
            transcript = video.load(Transcript(self.options)) if self.options.transcriber else None
            if (transcript := transcript or stored_transcript(video)) is None:
                return None
            lines = unpack_lines(transcript)
            if may_be_invented(transcript):
                video.notes.append(Remark(f"{video.path}: {MAY_BE_INVENTED} {TRANSCRIBE_AGAIN}"))
            elif not lines:
                video.notes.append(f"{video.path}: no speech was heard on any audio track.")
        lines = [Line(a, min(b, duration), text) for a, b, text in sentences(lines) if a < duration]
        return replace(self, lines=tuple(lines), words=tuple(unpack_words(transcript)))

    def encode(self, video: VideoInput) -> StreamData:
        texts = [line.text for line in self.lines]
        arrays = pack_lines(self.lines) | pack_words(self.words)
        return with_embeddings(self, video, arrays, texts)

    def texts(self, data: StreamData) -> list[str]:
        return [line.text for line in unpack_lines(data)]

    @cached_property
    def _sidecars(self) -> Sidecars:
        return Sidecars()


def is_doubtful(said: str, video: VideoInput) -> bool:
    """Whether a quote is from a transcript that may have invented lines."""
    transcript = stored_transcript(video)
    if transcript is None or not may_be_invented(transcript):
        return False
    return any(line.text in said for line in sentences(unpack_lines(transcript)))


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
