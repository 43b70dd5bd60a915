"""The region stream: motion says when to look, a detector what is there, and a tracker who."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from vidspan.core.features import FeatureSpec, l2_normalise
from vidspan.core.prefetch import prefetch
from vidspan.core.quality import Quality
from vidspan.core.regions import Regions
from vidspan.core.spans import Floats, as_spans
from vidspan.core.tracks import Sightings, Track
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec, Pixels
from vidspan.streams.checkpoints import checkpoints, resumed
from vidspan.streams.frames.sampling import frame_skipping
from vidspan.streams.frames.scanning import with_thumbnails
from vidspan.streams.regions import observing, tracking, views
from vidspan.streams.regions.background import HOLD_SECONDS
from vidspan.streams.regions.crops import Crop, choose_crops, padded
from vidspan.streams.regions.joining import continued
from vidspan.streams.regions.motion import Look, MotionWatcher
from vidspan.streams.regions.observing import BOX, LOOK
from vidspan.streams.regions.stored import ENDS, pack_regions, unpack_regions
from vidspan.streams.sampled import SampledStream
from vidspan.streams.samples import Sample, embed
from vidspan.streams.spec import Rows, StreamData, VideoInput

_VERSION = 2  # increment it when the choice of tracks or crops changes
# The least seconds between looks, and between a track's crops.
_LOOK_INTERVALS = {Quality.FAST: 1.0, Quality.BALANCED: 0.5, Quality.FINE: 0.5, Quality.BEST: 0.25}
_CROP_INTERVALS = {Quality.FAST: 3.0, Quality.BALANCED: 1.0, Quality.FINE: 1.0, Quality.BEST: 0.5}
_PREFETCH_CROPS = 8
_LEAD_SECONDS = 2 * HOLD_SECONDS  # of a file that has grown, scanned again to learn its background


@dataclass(frozen=True)
class RegionStream(SampledStream):
    kind = "regions"
    number: int = _VERSION

    @property
    def version(self) -> FeatureSpec:
        sampling = f"{self.kind}-{self.quality}-{self.number}"
        return FeatureSpec(self.encoder.name, self.encoder.revision, sampling)

    def readable_names(self) -> list[str]:
        return [*self.file_names(), *replace(self, number=1).file_names()]

    def watcher(self) -> MotionWatcher:
        return MotionWatcher(_LOOK_INTERVALS[self.quality])

    def encode(self, video: VideoInput) -> StreamData:
        beginning = video.beginning(self)
        cut = beginning.until if beginning else 0.0  # what was found before it is kept
        motion = video.watchers.get(self.kind)
        if not (isinstance(motion, MotionWatcher) and motion.is_finished):
            motion = self._scan(video, start=cut - _LEAD_SECONDS)
        looks = [look._replace(time=max(look.time, cut)) for look in motion.looks if look.end > cut]
        regions = self._regions(video, looks, as_spans(motion.shots))
        ends = views.grey(np.array(motion.ends))
        if beginning:
            earlier = unpack_regions(beginning.data.arrays).during(0.0, cut)
            regions = continued([earlier, regions.during(cut, np.inf)], np.array([0.0, cut]))
            ends[0] = beginning.data.arrays[ENDS][0]
        return StreamData(pack_regions(regions) | {ENDS: ends}, self.version)

    def rows(self, data: StreamData) -> Rows:
        return Rows(l2_normalise(data.arrays["embeddings"]), np.arange(len(data.arrays["spans"])))

    def _scan(self, video: VideoInput, start: float) -> MotionWatcher:
        """Decodes the video for this stream alone, as its frames were stored earlier."""
        first = FrameReader(video.path).frame_to_start_at(start) if start > 0 else None
        reader = FrameReader(video.path, first.time if first else 0, frame_skipping(self.quality))
        motion = self.watcher()
        with (
            video.progress.task(f"Scanning {video.path.name}", video.duration) as report,
            closing(prefetch(iter(reader), _PREFETCH_CROPS)) as frames,
        ):
            for frame, _ in with_thumbnails(frames, reader, [motion]):
                report(frame.time)
        return motion

    def _regions(self, video: VideoInput, looks: list[Look], shots: Floats) -> Regions:
        if not looks:
            return Regions(shots)
        observations = self._observe(video, looks)
        times = np.array([look.time for look in looks])[observations[:, LOOK].astype(int)]
        by_shot = np.split(observations, np.searchsorted(times, shots[1:, 0]))
        tracks = [track for seen in by_shot if len(seen) for track in tracking.link(seen, looks)]
        if not (crops := choose_crops(tracks, looks, _CROP_INTERVALS[self.quality])):
            return Regions(shots)
        interval = _LOOK_INTERVALS[self.quality]
        ways = {number: _way(track, looks, interval) for number, track in enumerate(tracks)}
        return Regions(
            shots=shots,
            spans=as_spans([(crop.start, crop.end) for crop in crops]),
            boxes=np.array([crop.box for crop in crops]),
            tracks=np.array([crop.track for crop in crops]),
            embeddings=self._embed(video, crops, observations, len(looks)),
            kinds=np.array([crop.kind for crop in crops]),
            sightings=Sightings.of(ways),
        )

    def _observe(self, video: VideoInput, looks: list[Look]) -> Floats:
        saved = resumed(self, video)
        first = int(saved.get("looked", 0))
        found = [saved.get("observations", np.zeros((0, observing.COLUMNS)))]
        if first == len(looks):
            return found[0]

        def snapshot() -> dict[str, Floats]:
            return {"observations": np.vstack(found), "looked": np.array(first + len(found) - 1)}

        with (
            video.progress.task(f"Tracking in {video.path.name}", len(looks), first) as report,
            closing(observing.observe(video, looks, first)) as each,
            checkpoints(self, video, snapshot) as step,
        ):
            for count, observations in enumerate(each, first + 1):
                found.append(observations)
                report(count)
                step()
        return np.vstack(found)

    def _embed(
        self, video: VideoInput, crops: list[Crop], observations: Floats, looked: int
    ) -> Floats:
        encoder = vision_text.load_encoder(self.encoder)
        encoder.prepare(video.progress)
        done = list(resumed(self, video).get("embeddings", ()))
        pending = deque[Callable[[], Floats]]()

        def collect() -> Floats:
            while pending:  # one by one, as an interruption calls this again
                done.append(l2_normalise(pending[0]()).astype(np.float16))
                pending.popleft()
            return np.array(done)

        rest, seen = crops[len(done) :], {"observations": observations, "looked": np.array(looked)}
        with (
            video.progress.task(f"Encoding regions of {video.path.name}", len(crops)) as report,
            closing(prefetch(_render(video, rest, encoder.image_spec), _PREFETCH_CROPS)) as samples,
            checkpoints(self, video, lambda: seen | {"embeddings": collect()}) as step,
        ):
            for images in samples:
                pending.append(embed(encoder, images))
                report(len(done) + len(pending))
                step()
            return collect()


def _way(track: Floats, looks: Sequence[Look], interval: float) -> Track:
    """A thing is where a look saw it until shortly before the next one."""
    sightings = []
    for row in track:
        look = looks[int(row[LOOK])]
        is_held = look.end - look.time > 2 * interval
        times = [look.time, look.end - interval] if is_held else [look.time]
        sightings += [(time, *row[BOX]) for time in times]
    table = np.array(sightings)
    return Track(times=table[:, 0], boxes=table[:, 1:])


def _render(video: VideoInput, crops: Sequence[Crop], spec: ImageSpec) -> Iterator[list[Pixels]]:
    frames = FrameReader(video.path).frames_at([crop.time for crop in crops], video.duration)
    blank = [np.zeros((spec.height, spec.width, 3), np.uint8)]  # if damage hides a frame
    for crop, frame in zip(crops, frames, strict=True):
        yield Sample([frame], padded(crop.box, frame.aspect)).render(spec) if frame else blank
