"""The frame stream and its stored form, which `docs/internals/store.md` describes."""

from dataclasses import asdict
from typing import Any

import numpy as np

from vidspan.core.features import FeatureSpec, FrameChange, VideoFeatures, l2_normalise
from vidspan.encoders.cosines import cosine_marks
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.media.container import probe_duration
from vidspan.streams.frames.encoding import PartialFeatures, encode_video
from vidspan.streams.frames.growth import checkpoint_at
from vidspan.streams.frames.sampling import Sampler, sampling_name
from vidspan.streams.sampled import SampledStream
from vidspan.streams.spec import Arrays, Rows, StreamData, VideoInput

_MAX_ROW_SECONDS = 12.0  # in the vector index. Changing it needs a new `vector_index.VERSION`.


class FrameStream(SampledStream):
    kind = "picture"

    @property
    def version(self) -> FeatureSpec:
        return FeatureSpec(self.encoder.name, self.encoder.revision, sampling_name(self.quality))

    def encode(self, video: VideoInput) -> StreamData:
        def save(partial: PartialFeatures) -> None:
            video.write_partial(self, _pack_partial(partial, self.version))

        encoder = vision_text.load_encoder(self.encoder)
        encoder.prepare(video.progress)
        resume = None
        if saved := video.read_partial(self):
            resume = _unpack_partial(saved)
        elif beginning := video.beginning(self):
            resume = checkpoint_at(beginning.until, unpack_frames(beginning.data), video.path)
        total, done = probe_duration(video.path), resume.position if resume else 0.0
        with video.progress.task(f"Encoding {video.path.name}", total, done) as report:
            quality, watchers = self.quality, video.watchers.values()
            features = encode_video(video.path, encoder, quality, resume, save, report, watchers)
        return pack_frames(features, self.version)

    def rows(self, data: StreamData) -> Rows:
        """Merges similar neighbouring clips into rows, which halves the index and evens noise."""
        embeddings, starts = data.arrays["embeddings"].astype(np.float32), data.arrays["edges"][:-1]
        cosines = np.vecdot(embeddings[1:], embeddings[:-1])
        is_first = np.append(True, cosines < cosine_marks(self.encoder.name).same_row)
        into_the_run = starts - starts[is_first][np.cumsum(is_first) - 1]
        is_first[1:] |= np.diff(into_the_run // _MAX_ROW_SECONDS) > 0
        firsts = np.flatnonzero(is_first)
        stops = np.append(firsts[1:], len(embeddings))
        sums = [embeddings[a:b].sum(axis=0) for a, b in zip(firsts, stops, strict=True)]
        return Rows(l2_normalise(np.array(sums)), (firsts + stops) // 2)  # the middle clips


def pack_frames(features: VideoFeatures, spec: FeatureSpec) -> StreamData:
    arrays: Arrays = {
        "embeddings": features.embeddings.astype(np.float16),
        "times": features.times.astype(np.float64),
        "edges": features.edges.astype(np.float64),
        "change.times": features.change.times.astype(np.float64),
        "change.whole": features.change.whole.astype(np.float32),
        "change.local": features.change.local.astype(np.float32),
    }
    return StreamData(arrays, spec, features.damage)


def unpack_frames(data: StreamData, *, as_float16: bool = False) -> VideoFeatures:
    """Inverts `pack_frames`. `as_float16` skips the slow conversion, for reading a few clips."""
    arrays, change = data.arrays, FrameChange(**data.group("change."))
    embeddings = arrays["embeddings"] if as_float16 else l2_normalise(arrays["embeddings"])
    return VideoFeatures(embeddings, arrays["times"], arrays["edges"], change, data.damage)


def _pack_partial(partial: PartialFeatures, spec: FeatureSpec) -> StreamData:
    data = pack_frames(partial.features, spec)
    data.arrays.update(position=np.array(partial.position), new_since=partial.new_since)
    data.arrays.update({f"sampler.{k}": np.array(v) for k, v in asdict(partial.sampler).items()})
    return data


def _unpack_partial(data: StreamData) -> PartialFeatures:
    state: Any = {k: v if v.ndim else v.item() for k, v in data.group("sampler.").items()}
    new_since, position = data.arrays["new_since"], data.arrays["position"].item()
    return PartialFeatures(unpack_frames(data), new_since, position, Sampler(**state))
