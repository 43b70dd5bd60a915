"""Frame skipping yields an unchanged subset of the frames of a full decode."""

from fractions import Fraction

import numpy as np
import pytest

from support.videos import flat, restless, write_video
from vidspan.media import frame_skipping
from vidspan.media.frame_skipping import FrameSkipping
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec

RATE, SMALL = 30, ImageSpec(24, 16)
JUMPING = FrameSkipping(1.002, SMALL, None)


def x264(settings):
    return {"options": {"x264-params": f"keyint=60:scenecut=0:{settings}"}}


SKIPPABLE = {
    "h264.mp4": x264("b-adapt=0"),
    "h264.mkv": x264("b-adapt=0"),
    "h264.ts": x264("b-adapt=0"),
    "late-start.mp4": x264("b-adapt=0") | {"offset": 7},
    "no-b-frames.mp4": x264("bframes=0"),
    "open-gop.mp4": x264("open-gop=1:b-adapt=0"),
    "hevc.mp4": {"codec": "libx265", "options": {"g": "60"}},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "60", "cpu-used": "8"}},
    "av1.mp4": {"codec": "libsvtav1", "options": {"g": "60"}},
    "mpeg2.ts": {"codec": "mpeg2video", "options": {"g": "60", "bf": "2"}},
}
WHOLE = {
    "refreshed-by-strips.mp4": x264("intra-refresh=1:bframes=0"),
    "h264.avi": x264("b-adapt=0"),
    "bare.h264": x264("b-adapt=0"),
    "prores.mov": {"codec": "prores_ks", "pixels": "yuv422p10le"},
}


@pytest.fixture(autouse=True)
def _skip_in_small_videos(monkeypatch):
    monkeypatch.setattr(frame_skipping, "_MIN_PIXELS_PER_SECOND", 0)


@pytest.fixture(scope="module", params=SKIPPABLE | WHOLE)
def video(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / request.param
    return write_video(path, restless(9, RATE), rate=RATE, **(SKIPPABLE | WHOLE)[request.param])


def watch(path, skipping=None, start=0.0):
    reader = FrameReader(path, start, skipping)
    return {frame.time: frame.image(SMALL).tobytes() for frame in reader}, reader


@pytest.mark.parametrize("cores", [2, 64])
def test_frames_are_unchanged_and_never_far_apart(video, cores, monkeypatch):
    monkeypatch.setattr(frame_skipping, "usable_cores", lambda: cores)
    (every, whole), (some, reader) = watch(video), watch(video, JUMPING)
    assert some.items() <= every.items()
    assert np.diff(list(some)).max() <= 1.002
    assert (min(some), reader.duration, reader.damage) == (min(every), whole.duration, "")
    assert len(some) == len(every) if video.name in WHOLE else len(some) < 0.75 * len(every)


def test_reading_from_a_frame_gives_the_same_frames(video):
    times = list(watch(video, JUMPING)[0])
    for first in (len(times) // 2, len(times) // 2 + 11):
        assert list(watch(video, JUMPING, times[first])[0]) == times[first:]


def test_what_was_skipped_is_decoded_after_all_on_request(tmp_path):
    path = write_video(tmp_path / "v.mp4", restless(5, RATE), rate=RATE, **x264("bframes=0"))
    wary = FrameSkipping(1.002, SMALL, lambda *images: True)
    assert watch(path, wary)[0] == watch(path)[0]
    jumps = [[f.time for f in FrameReader(path, 0, s) if f.follows_skip] for s in (wary, JUMPING)]
    assert jumps == [[], [2, 4]]


def test_a_frame_that_stays_on_screen_is_never_skipped(tmp_path):
    times = [Fraction(n, RATE) + 5 * (n // 7) for n in range(70)]
    frames = [(time, flat(3 * n)) for n, time in enumerate(times)]
    path = write_video(tmp_path / "screen.mp4", frames, rate=RATE, **x264("b-adapt=0"))
    assert {round(float(time), 6) for time in times[6::7]} <= watch(path, JUMPING)[0].keys()


def test_a_video_that_is_truncated_reports_damage(tmp_path):
    path = write_video(tmp_path / "cut.mkv", restless(20, RATE), rate=RATE, **x264("b-adapt=0"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    (_, whole), (_, reader) = watch(path), watch(path, JUMPING)
    assert "of a stated 20.0 s" in reader.damage
    assert reader.duration == whole.duration
