"""A clip keeps what its source had, on files shaped like cameras'."""

from fractions import Fraction

import av
import numpy as np
import pytest

import vidspan
from support.clips import beeping, beeps, watch
from support.videos import COLOURS, flat, numbered, shots, write_video
from vidspan import Moment, VidspanError, VidspanWarning
from vidspan.exporting import writing
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec
from vidspan.media.metadata import read_metadata


def cut(video, start=1, end=2, **settings):
    return vidspan.export(Moment(str(video), start, end, 1), video.parent / "out", **settings)[0]


def setting(**values):
    return lambda stream: [setattr(stream.codec_context, *pair) for pair in values.items()]


def codec_of(path, *names):
    with av.open(str(path)) as container:
        return [getattr(container.streams.video[0].codec_context, name) for name in names]


@pytest.mark.parametrize(
    ("tag", "settings"),
    [
        ("hvc1", {"codec": "libx265", "prepare": setting(codec_tag="hvc1")}),
        ("ap4h", {"codec": "prores_ks", "pixels": "yuv444p10le", "options": {"profile": "4444"}}),
    ],
)
def test_a_copy_keeps_its_codec_tag(tmp_path, tag, settings):
    video = write_video(tmp_path / "a.mov", numbered(30), **settings)
    assert codec_of(cut(video, copy=True), "codec_tag") == [tag]


def test_a_copy_of_avchd_keeps_its_audio(tmp_path):
    audio, options = beeping(3, [1.5], "pcm_bluray", "stereo"), {"mpegts_m2ts_mode": "1"}
    video = write_video(tmp_path / "a.mts", numbered(30), before=audio, container_options=options)
    assert len(beeps(cut(video, copy=True))) == 1


def test_a_copy_keeps_its_pixel_shape_or_says_so(tmp_path):
    wide = setting(sample_aspect_ratio=Fraction(2))  # which ProRes leaves to its container
    video = write_video(
        tmp_path / "a.mov", numbered(30), codec="prores_ks", pixels="yuv422p10le", prepare=wide
    )
    assert read_metadata(cut(video, copy=True)).width == 192
    with pytest.warns(VidspanWarning, match="a copy as .mkv does not keep its pixel shape"):
        cut(video.rename(video.with_suffix(".qt")), copy=True)


@pytest.mark.parametrize("copy", [False, True])
def test_a_clips_timecode_is_that_of_its_first_frame(tmp_path, copy):
    rate, options = Fraction(30000, 1001), {"g": "30", "sc_threshold": "0"}

    def tag(stream):
        stream.metadata["timecode"] = "10:00:59;15"

    video = write_video(
        tmp_path / "a.mov", numbered(90, rate), rate=rate, options=options, prepare=tag
    )
    assert read_metadata(cut(video, 1.001, 2, copy=copy)).timecode == "10:01:00;17"


@pytest.mark.parametrize("layout", ["8c", "6c", "quad", "6.1", "16c"])
def test_a_cut_keeps_every_channel_at_its_level(tmp_path, layout):
    count = int(layout[:-1]) if layout.endswith("c") else av.AudioLayout(layout).nb_channels
    levels, layout = np.linspace(0.1, 0.6, count), layout.replace("c", " channels")

    def tones(output):
        stream = output.add_stream("pcm_f32le", rate=48000, layout=layout)
        samples = (np.sin(np.arange(144_000) / 4)[:, None] * levels).astype("f").reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(samples, "flt", layout)
        frame.rate, frame.pts = 48000, 0
        return stream.encode(frame)

    video = write_video(
        tmp_path / ("a.mkv" if "c" in layout else "a.mov"), numbered(30), before=tones
    )
    heard, clip = [], cut(video)
    for number in range(-(-count // 8)):
        with av.open(str(clip)) as container:
            samples = np.hstack([frame.to_ndarray() for frame in container.decode(audio=number)])
        heard += list(2**0.5 * samples[:, 4000:44_000].std(axis=1))
    assert heard == pytest.approx(levels, rel=0.05)


@pytest.mark.parametrize(
    ("name", "codec", "size", "suffix"),
    [
        ("a.wmv", "wmv2", (176, 144), ".wmv"),
        ("a.3gp", "h263", (176, 144), ".3gp"),
        ("a.dv", "dvvideo", (720, 576), ".mov"),
    ],
)
def test_old_formats_are_copied(tmp_path, name, codec, size, suffix):
    video = write_video(
        tmp_path / name, shots(("red", 3), rate=25, size=size), codec=codec, rate=25
    )
    clip = cut(video, copy=True)
    assert (clip.suffix, codec_of(clip, "name")) == (suffix, [codec])
    assert 25 <= len(list(FrameReader(clip))) < 40


@pytest.mark.parametrize(
    ("name", "settings"), [("a.h264", {}), ("a.gif", {"codec": "gif", "pixels": "rgb8"})]
)
def test_what_cannot_be_copied_is_refused_with_advice(tmp_path, name, settings):
    with pytest.raises(VidspanError, match="without --copy"):
        cut(write_video(tmp_path / name, numbered(30), **settings), copy=True)


def test_a_copy_across_recordings_whose_audio_overlaps(tmp_path):
    parts = [
        write_video(
            tmp_path / f"{at}.ts",
            numbered(100),
            offset=at,
            options={"bf": "0"},
            before=beeping(10, [4], offset=at),
        )
        for at in (1, 11)
    ]
    (joined := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert watch(clip := cut(joined, 13, 15, copy=True))[1][:50] == list(range(50))
    assert len(beeps(clip)) == 1


def test_a_change_of_shape_stretches_nothing(tmp_path):
    def part(width, height, at):
        (image := flat("blue", (width, height)))[20:60, 20:60] = 255
        frames = ((Fraction(n, 10), image) for n in range(30))
        return write_video(tmp_path / "a.ts", frames, offset=at, options={"bf": "0"}).read_bytes()

    (video := tmp_path / "turned.ts").write_bytes(part(160, 90, 0) + part(90, 160, 3))
    for start, size in ((4, (90, 160)), (2, (160, 90))):
        *_, last = FrameReader(cut(video, start, 5))
        is_white = last.image(ImageSpec(*size))[..., 0] > 128
        assert last.size == size
        assert is_white.any(axis=0).sum() == pytest.approx(is_white.any(axis=1).sum(), abs=2)


def test_a_cut_keeps_its_colour_tags(tmp_path):
    tags = {"color_primaries": 12, "color_trc": 13, "colorspace": 1}  # Display P3
    video = write_video(tmp_path / "a.mp4", numbered(30), prepare=setting(**tags))
    assert codec_of(cut(video), *tags, "color_range") == [*tags.values(), 1]


@pytest.mark.parametrize("matrix", [2, 3, 8, 10, 12, 14])
def test_searching_and_cutting_read_the_same_colours(tmp_path, matrix):
    frame = av.VideoFrame.from_ndarray(flat("red", (1280, 720)), "rgb24")
    used = "BT2020" if matrix in (10, 14) else "ITU709"
    planes = frame.reformat(
        format="yuv420p", dst_colorspace=used, dst_color_range="MPEG"
    ).to_ndarray()
    frames = [(Fraction(n), av.VideoFrame.from_ndarray(planes, "yuv420p")) for n in range(3)]
    video = write_video(tmp_path / "a.mp4", frames, rate=1, prepare=setting(colorspace=matrix))
    for path in (video, cut(video)):
        seen = next(iter(FrameReader(path))).image(ImageSpec(8, 8))[0, 0]
        np.testing.assert_allclose(seen, COLOURS["red"], atol=4)


def test_a_browsers_webm_has_the_rate_of_its_frames(tmp_path):
    times = np.cumsum(np.random.default_rng(0).integers(29, 39, 90)).tolist()
    frames = numbered(90, times=[Fraction(time, 1000) for time in times])
    video = write_video(tmp_path / "a.webm", frames, codec="libvpx", rate=1000)
    assert read_metadata(video).rate == 30


def test_a_timeline_opens_each_video_once_and_too_long_an_edl_none(film, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(writing, "probe_duration", lambda video: opened.append(video) or 31)
    with pytest.raises(VidspanError, match="999 moments at most, and these are 1,000"):
        vidspan.export([Moment(str(film), 1, 2, 1)] * 1000, tmp_path / "a.edl")
    vidspan.export([Moment(str(film), 1, 2, 1)] * 999, tmp_path / "a.edl")
    assert opened == [film]
