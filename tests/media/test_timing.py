"""Every video here is red, then green from 1 s, then blue from 2.2 s until it ends at 3 s."""

import sys
from fractions import Fraction
from itertools import groupby

import pytest

from support.videos import colour_of, cover_art, shots, write_video
from vidspan.media.container import probe_duration
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec

SHOTS = (("red", 1), ("green", 1.2), ("blue", 0.8))
STARTS = [("red", 0), ("green", 1), ("blue", 2.2)]
DNXHR = {"codec": "dnxhd", "pixels": "yuv422p", "options": {"profile": "dnxhr_lb"}}
INTERLACED = {"flags": "+ildct+ilme"}

FORMATS = {
    "h264.mp4": {},
    "h264.mov": {},
    "h264.mkv": {},
    "h264.avi": {},
    "h264.ts": {},
    "h264.flv": {},
    "bare.h264": {},
    "hevc.mp4": {"codec": "libx265"},
    "hevc.ts": {"codec": "libx265"},
    "hevc-10-bit.mkv": {"codec": "libx265", "pixels": "yuv420p10le"},
    "vp9.webm": {"codec": "libvpx-vp9"},
    "av1.mp4": {"codec": "libsvtav1"},
    "av1.webm": {"codec": "libsvtav1"},
    "prores.mov": {"codec": "prores_ks", "pixels": "yuv422p10le"},
    "dnxhr.mov": DNXHR,
    "dnxhr.mxf": DNXHR,
    "mpeg2.mxf": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "mpeg2.mpg": {"codec": "mpeg2video"},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "mjpeg.avi": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "animation.gif": {"codec": "gif", "pixels": "rgb8"},
    "interlaced.mp4": {"options": INTERLACED},
    "interlaced.ts": {"codec": "mpeg2video", "options": INTERLACED},
    "late-start.mp4": {"offset": 7},
    "late-start.mkv": {"offset": 7},
    "later-start.mkv": {"offset": 1},
    "late-start.ts": {"offset": 3600},
    "clock-wraps.ts": {"offset": 95442},
    "no-duration.webm": {"codec": "libvpx-vp9", "container_options": {"live": "1"}},
    "fragmented.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "cover-art.mp4": {"before": cover_art},
    "cover-art.mkv": {"before": cover_art},
    "longer-audio.mp4": {"audio": (0, 6)},
}


def watch(path, start=0.0):
    """When each colour first shows, and the reader."""
    reader = FrameReader(path, start)
    seen = [(colour_of(frame.image(ImageSpec(8, 8))), frame.time) for frame in reader]
    return [next(run) for _, run in groupby(seen, lambda pair: pair[0])], reader


def close_to(starts, shift=0):
    return [(colour, pytest.approx(time + shift, abs=0.002)) for colour, time in starts]


@pytest.fixture(scope="module", params=FORMATS)
def video(request, tmp_path_factory):
    frames = shots(*SHOTS, rate=25, size=(256, 128))
    path = tmp_path_factory.mktemp("formats") / request.param
    return write_video(path, frames, rate=25, **FORMATS[request.param])


def test_times_match_a_players(video):
    starts, reader = watch(video)
    assert starts == close_to(STARTS)
    assert reader.duration == pytest.approx(3, abs=0.002)
    assert reader.damage == ""


def test_reading_from_a_frame_gives_the_same_times(video):
    times = [frame.time for frame in FrameReader(video)]
    reader = FrameReader(video, times[52])
    assert [frame.time for frame in reader] == times[52:]
    assert reader.damage == ""


def test_a_header_may_lack_the_duration(tmp_path):
    path = write_video(tmp_path / "live.webm", shots(*SHOTS), **FORMATS["no-duration.webm"])
    assert probe_duration(path) is None


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.gif"])
def test_variable_frame_rate(tmp_path, name):
    frames = list(shots(*SHOTS, rate=50))
    uneven = [frames[i] for i in (0, 1, 2, 3, 40, 50, 52, 54, 110, 111, 140, 149)]
    settings = FORMATS["animation.gif"] if name.endswith("gif") else {}
    starts, reader = watch(write_video(tmp_path / name, uneven, rate=50, **settings))
    assert starts == close_to(STARTS)
    assert reader.damage == ""


def test_ntsc_rates_do_not_drift(tmp_path):
    rate = Fraction(24000, 1001)
    frames = shots(("red", 2400 / rate), ("blue", 1), rate=rate, size=(16, 16))
    starts, _ = watch(write_video(tmp_path / "a.mp4", frames, rate=rate))
    assert starts == close_to([("red", 0), ("blue", 100.1)])


def test_video_that_starts_after_the_audio_keeps_its_delay(tmp_path):
    path = write_video(tmp_path / "a.mp4", shots(*SHOTS), offset=2, audio=(0, 5))
    assert watch(path)[0] == close_to(STARTS, shift=2)


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path):
    path = write_video(tmp_path / "trimmed.mov", shots(("yellow", 0.5), *SHOTS), offset=-0.5)
    starts, reader = watch(path)
    assert (starts, reader.damage) == (close_to(STARTS), "")


@pytest.mark.parametrize("first_offset", [0, 1000])
def test_joined_recordings_play_straight_on(tmp_path, write, first_offset):
    first = write_video(tmp_path / "1.ts", shots(("yellow", 2)), offset=first_offset)
    second = write_video(tmp_path / "2.ts", shots(*SHOTS))
    starts, reader = watch(write(first.read_bytes() + second.read_bytes(), "joined.ts"))
    assert starts == [("yellow", 0), *close_to(STARTS, shift=2)]
    assert reader.duration == pytest.approx(5)


@pytest.mark.parametrize("frames", [1, 4])
def test_less_than_a_second(tmp_path, frames):
    starts, reader = watch(write_video(tmp_path / "a.mp4", shots(("red", frames / 10))))
    assert (starts, reader.duration) == ([("red", 0)], pytest.approx(frames / 10))


ANY_SYSTEM = [
    "été 日本語 🎬.mp4",
    "-i x.mp4",
    "100%d %s.mp4",
    "a'b#c&[d].mp4",
    "no suffix",
    "a.png",
]
NOT_WINDOWS = ["concat:a|b.mp4", "pipe:0", "data:x,y", 'a"b\n?*.mp4']


@pytest.mark.parametrize(
    "name",
    ANY_SYSTEM
    + NOT_WINDOWS * (sys.platform != "win32")
    + ["latin-\udce9.mp4"] * (sys.platform == "linux"),
    ids=ascii,
)
def test_any_characters_in_the_path(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    path = write_video(tmp_path / "plain.mp4", shots(*SHOTS)).rename(name)
    assert watch(path)[0] == close_to(STARTS)
