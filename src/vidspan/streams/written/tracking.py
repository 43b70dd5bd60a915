"""Follows the text through a video, and times when each passage comes and goes."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from vidspan.core.features import Line
from vidspan.core.prefetch import prefetch
from vidspan.core.tracks import Box
from vidspan.encoders.ocr import load_text_reader
from vidspan.media.frame_skipping import FrameSkipping
from vidspan.media.frames import Frame, FrameReader
from vidspan.media.images import ImageSpec, Pixels
from vidspan.media.metadata import read_metadata
from vidspan.streams.written.layout import passages
from vidspan.streams.written.screen import Screen, changes, grey, part, watched_spec

_LOOK_SECONDS = 1.0  # between looks for change
_STEP_SECONDS = 0.15  # between the frames that are kept to time a change
_LONGEST_JUMP_SECONDS = 2.0  # between frames that look the same
_PREFETCH_LOOKS = 2


@dataclass(eq=False)
class _Sample:
    frame: Frame
    spec: ImageSpec

    @cached_property
    def watched(self) -> Pixels:
        return grey(self.frame.image(self.spec))


class Tracker:
    def __init__(self, path: Path) -> None:
        self._screen, metadata = Screen(load_text_reader()), read_metadata(path)
        self._spec = watched_spec(metadata.width / metadata.height)
        skipping = FrameSkipping(_LONGEST_JUMP_SECONDS, self._spec, _needs_decoding)
        self.reader = FrameReader(path, skipping=skipping)
        self._ended: list[Line] = []
        self._shown: dict[str, tuple[float, Box]] = {}  # each passage's start and place

    def lines(self, until: float) -> list[Line]:
        """The passages so far. Those that are still shown end at `until`."""
        shown = [Line(start, until, text) for text, (start, _) in self._shown.items()]
        return sorted(line for line in self._ended + shown if line.start < line.end)

    def follow(self, start: float, duration: float) -> Iterator[float]:
        """Reads from `start`, and yields the time that it has reached after each look."""
        with closing(prefetch(self._looks(start, duration), _PREFETCH_LOOKS)) as looks:
            for samples in looks:
                last = samples[-1]
                if self._screen.update(last.frame, last.watched):
                    self._record(passages(self._screen.lines, last.frame.aspect), samples)
                yield last.frame.time

    def _looks(self, start: float, duration: float) -> Iterator[list[_Sample]]:
        """Yields the frame to look at, after those since the look before and that one's own."""
        samples: list[_Sample] = []
        frames = self.reader.frames_from(start, duration) if start else iter(self.reader)
        latest = None
        for frame in frames:
            # In a screen recording, one frame may be shown for minutes.
            if (
                latest
                and samples[0] is not latest
                and frame.time - latest.frame.time > _LOOK_SECONDS / 2
            ):
                yield [*samples, latest]
                samples = [latest]
            latest = _Sample(frame, self._spec)
            if not samples or frame.time - samples[0].frame.time >= _LOOK_SECONDS - 1e-3:
                yield [*samples, latest]
                samples = [latest]
            elif frame.time - samples[-1].frame.time >= _STEP_SECONDS:
                samples = [*samples, latest]
        if latest and samples[0] is not latest:
            yield [*samples, latest]

    def _record(self, now: dict[str, Box], samples: list[_Sample]) -> None:
        for text in self._shown.keys() - now.keys():
            start, box = self._shown.pop(text)
            self._ended.append(Line(start, _time_of_change(samples, box), text))
        for text, box in now.items():
            start = self._shown[text][0] if text in self._shown else _time_of_change(samples, box)
            self._shown[text] = start, box


def _time_of_change(samples: list[_Sample], box: Box) -> float:
    """The time from which a box's edges are nearer to the last sample's than to the first's."""
    edges = [np.diff(s.watched[part(s.watched, box)].astype(np.int16)) for s in samples]
    number = len(samples) - 1
    while number > 1:
        earlier = edges[number - 1]
        if np.abs(earlier - edges[-1]).sum() > np.abs(earlier - edges[0]).sum():
            break
        number -= 1
    return max(samples[number].frame.time, 0.0)


def _needs_decoding(opening: Pixels, seen: Pixels, target: Pixels) -> bool:
    return bool(changes(grey(seen), grey(target)).any())
