"""The written stream: each passage of text on screen, with the time that it is shown."""

from dataclasses import replace

import numpy as np

from vidspan.core.errors import needs_extra
from vidspan.core.features import FeatureSpec, Line
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.ocr import OCR_MODEL
from vidspan.encoders.sentence import encoder as sentence_encoder
from vidspan.streams.checkpoints import checkpoints, resumed
from vidspan.streams.lines import pack_lines, unpack_lines, with_embeddings
from vidspan.streams.spec import Arrays, Beginning, StreamData, StreamSpec, VideoInput
from vidspan.streams.written.matching import gist, tokens


class WrittenStream(StreamSpec):
    """Its embeddings are of the distinct gists, and `gists` has each passage's row or -1."""

    kind, matches = "written", ("written", "any")
    is_optional = True
    if_missing = "a reading of the text on screen"
    how_to_add = "`vidspan index --read-text` makes one."

    @property
    def encoder(self) -> ModelRef:
        return sentence_encoder.SENTENCE_MODEL

    @property
    def version(self) -> FeatureSpec:
        return replace(super().version, sampling=f"written-1:{OCR_MODEL}")

    def encode(self, video: VideoInput) -> StreamData:
        saved = resumed(self, video) or _kept(video.beginning(self))
        lines = unpack_lines(StreamData(saved, self.version) if saved else None)
        damage = ""
        if "embeddings" not in saved:
            lines, damage = self._read(video, lines, float(saved["until"][0]) if saved else 0.0)
        gists = [gist(line.text) for line in lines]
        rows = {text: row for row, text in enumerate(dict.fromkeys(filter(None, gists)))}
        arrays = pack_lines(lines) | {"gists": np.array([rows.get(g, -1) for g in gists], np.int32)}
        return replace(with_embeddings(self, video, arrays, list(rows)), damage=damage)

    def texts(self, data: StreamData) -> list[str]:
        return [" ".join(tokens(line.text)) for line in unpack_lines(data)]

    def _read(self, video: VideoInput, earlier: list[Line], until: float) -> tuple[list[Line], str]:
        """Reads on from `until`, and returns all the passages and any damage to the video."""
        with needs_extra("ocr"):
            from vidspan.streams.written.tracking import Tracker
        tracker, label = Tracker(video.path), f"Reading the text of {video.path.name}"

        def snapshot() -> Arrays:
            return pack_lines(earlier + tracker.lines(until)) | {"until": np.array([until])}

        with (
            video.progress.task(label, video.duration, until) as report,
            checkpoints(self, video, snapshot) as step,
        ):
            for time in tracker.follow(until, video.duration):
                report(until := max(time, until))
                step()
        end = min(tracker.reader.duration, video.duration)
        lines = [Line(a, min(b, end), text) for a, b, text in tracker.lines(end) if a < end]
        return earlier + lines, tracker.reader.damage


def _kept(beginning: Beginning | None) -> Arrays:
    """A checkpoint with the passages that still hold, of a file that has grown."""
    if beginning is None:
        return {}
    until = beginning.until
    lines = [
        Line(a, min(b, until), text) for a, b, text in unpack_lines(beginning.data) if a < until
    ]
    return pack_lines(lines) | {"until": np.array([until])}
