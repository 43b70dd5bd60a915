from bisect import bisect_right
from fractions import Fraction

import pytest

from support.clips import beeping, watch
from support.videos import numbered, write_video
from vidspan.media.frame_times import frame_times
from vidspan.media.metadata import read_metadata

UNEVEN = [Fraction(40 * n + 23 + 9 * (n % 3), 1000) for n in range(300)]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.mts", "a.avi", "a.h264", "interlaced.ts"])
def test_they_are_those_of_the_decoded_frames(tmp_path, name):
    is_even = name.endswith(("avi", "h264"))
    settings = {} if is_even else {"tick": Fraction(1, 1000), "before": beeping(12, [])}
    options = {"g": "50"} | ({"flags": "+ildct+ilme"} if "interlaced" in name else {})
    frames = numbered(300, 25, None if is_even else UNEVEN)
    video = write_video(tmp_path / name, frames, rate=25, options=options, **settings)
    times, _, duration = watch(video)
    times, metadata = [*times, duration], read_metadata(video)
    for start, end in ((0, 1), (1.99, 2.1), (4.03, 9), (10, 20)):
        expected = times[max(bisect_right(times, start) - 1, 0) : bisect_right(times, end) + 1]
        assert frame_times(video, metadata, start, end, duration) == pytest.approx(
            expected, abs=2e-6
        )
