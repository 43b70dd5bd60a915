import os
from fractions import Fraction

import av
import numpy as np
import pytest

import vidspan
from support.clips import beeping, beeps, watch
from support.videos import colour_of, numbered, shots, write_video
from vidspan import Moment, VidspanError
from vidspan.exporting import writing
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec

NTSC = Fraction(30000, 1001)
KINDS = {
    "h264.mp4": {},
    "late.mp4": {"offset": 600},
    "h264.mkv": {},
    "h264.ts": {"offset": 600},
    "hevc.mov": {"codec": "libx265", "pixels": "yuv420p10le", "audio": "pcm_s24le"},
    "vp9.webm": {"codec": "libvpx-vp9", "audio": "libopus"},
    "mpeg4.avi": {"codec": "mpeg4", "audio": "pcm_s16le"},
    "prores.mov": {"codec": "prores_ks", "pixels": "yuv422p10le", "audio": "pcm_s16le"},
}


def cut(video, start, end, **settings):
    (clip,) = vidspan.export(Moment(str(video), start, end, 1), video.parent / "out", **settings)
    return clip


def source(folder, name):
    """400 frames, a keyframe every 90, and a beep with frames 200 and 250."""
    settings = KINDS[name].copy()
    audio = beeping(
        13, [200 / NTSC, 250 / NTSC], settings.pop("audio", "aac"), offset=settings.get("offset", 0)
    )
    options = {"g": "90", "sc_threshold": "1000000000" if "avi" in name else "0"}
    path = write_video(
        folder / name, numbered(400, NTSC), rate=NTSC, options=options, before=audio, **settings
    )
    return path, watch(path)[0]


@pytest.mark.parametrize("name", KINDS)
def test_a_clip_has_just_the_moments_frames_with_its_audio_in_step(tmp_path, name):
    video, times = source(tmp_path, name)
    shown, numbers, duration = watch(clip := cut(video, times[170], times[283]))
    assert (numbers, shown[0]) == (list(range(170, 283)), 0)
    assert duration == pytest.approx(113 / NTSC, abs=0.002)
    lead = beeps(video)[0] - times[200]  # which its audio encoder may have added
    assert beeps(clip) == pytest.approx([shown[30] + lead, shown[80] + lead], abs=0.005)
    with av.open(str(clip)) as container:
        assert next(container.demux(video=0)).is_keyframe
    assert clip.read_bytes().index(b"moov") < clip.read_bytes().index(b"mdat")


@pytest.mark.parametrize(
    "name", [name for name in KINDS if "hevc" not in name and "prores" not in name]
)
def test_a_copy_starts_at_the_keyframe_before(tmp_path, name):
    video, times = source(tmp_path, name)
    shown, numbers, _ = watch(clip := cut(video, times[190], times[283], copy=True))
    assert clip.suffix == video.suffix
    assert numbers[:103] == list(range(180, 283))
    assert (shown[0] < 0.04, len(numbers) < 110) == (True, True)
    lead = beeps(video)[0] - times[200]
    assert beeps(clip) == pytest.approx([shown[20] + lead, shown[70] + lead], abs=0.025)


def test_times_between_frames_take_the_frames_that_are_shown_then(tmp_path):
    video = write_video(tmp_path / "a.mp4", numbered(50))
    assert watch(cut(video, 1.26, 2.01))[1:] == (list(range(12, 21)), pytest.approx(0.9))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_variable_frame_rate_keeps_its_timing(tmp_path, name):
    times = np.cumsum([0, *np.resize([20, 33, 100, 17, 50], 60), 3000, *[40] * 30])
    frames = numbered(92, times=[Fraction(int(time), 1000) for time in times])
    audio = beeping(7, [2, 6])
    video = write_video(tmp_path / name, frames, rate=30, tick=Fraction(1, 1000), before=audio)
    original, beep_times = watch(video)[0], beeps(video)
    shown, numbers, duration = watch(clip := cut(video, original[13], original[80]))
    assert numbers == list(range(13, 80))
    assert [*shown, duration] == pytest.approx(
        np.subtract(original[13:81], original[13]), abs=0.001
    )
    assert beeps(clip) == pytest.approx(np.subtract(beep_times, original[13]), abs=0.005)
    # From within the frame that is held for 3 s.
    assert watch(cut(video, 4, 5))[1:] == ([60], pytest.approx(1))


@pytest.mark.parametrize("copy", [False, True])
@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotated_footage_comes_out_upright(tmp_path, degrees, copy):
    frames = ((time, np.rot90(image, -degrees // 90).copy()) for time, image in numbered(30))
    video = write_video(
        tmp_path / "a.mov",
        frames,
        options={"g": "10", "bf": "0", "sc_threshold": "0"},
        prepare=lambda s: s.set_display_rotation(degrees),
    )
    assert watch(cut(video, 1, 2, copy=copy))[1] == list(range(10, 20))


@pytest.mark.parametrize("copy", [False, True])
def test_every_audio_track_is_kept(tmp_path, copy):
    tracks = [
        beeping(4, [1.5], "pcm_s16le", "stereo", "eng"),
        beeping(4, [2], "pcm_s16le", "5.1", "ita"),
        beeping(4, [2.5], "pcm_s16le", "quad", "eng"),
    ]
    video = write_video(
        tmp_path / "a.mov",
        numbered(40),
        options={"g": "10"},
        before=lambda out: [p for add in tracks for p in add(out)],
    )
    with av.open(str(clip := cut(video, 1, 3, copy=copy))) as container:
        kept = [(track.channels, track.language[:2]) for track in container.streams.audio]
    assert kept == [(2, "en"), (6, "it"), (4, "en")]
    assert [beeps(clip, number)[0] for number in range(3)] == pytest.approx(
        [0.5, 1, 1.5], abs=0.005
    )


def test_padding_stops_at_the_videos_ends(tmp_path):
    video = write_video(tmp_path / "a.mp4", numbered(50))
    assert watch(cut(video, 0.5, 2, pad=1))[1] == list(range(30))
    assert watch(cut(video, 4, 4.5, pad=1))[1] == list(range(30, 50))


def test_a_reel_joins_videos_of_any_shape_rate_and_audio(tmp_path):
    silent = write_video(tmp_path / "silent.mp4", numbered(50))
    tall = write_video(
        tmp_path / "tall.webm", shots(("blue", 3), rate=25, size=(31, 65)), codec="vp9", rate=25
    )
    loud, times = source(tmp_path, "h264.mp4")
    spans = (
        (silent, 1, 2),
        (tall, 0, 2),
        (loud, times[170], times[230]),
        (loud, times[240], times[260]),
    )
    (reel,) = vidspan.export([Moment(str(v), a, b, 1) for v, a, b in spans], tmp_path / "reel.mp4")
    frames = [(frame.time, frame.image(ImageSpec(96, 64))) for frame in FrameReader(reel)]
    assert len(frames) == 10 + 50 + 60 + 20
    time, image = frames[10]
    assert (time, colour_of(image[:, 40:56]), image[:, :24].max() < 10) == (1, "blue", True)
    assert beeps(reel) == pytest.approx([frames[90][0], frames[130][0]], abs=0.005)


def test_interlaced_anamorphic_and_hdr_footage_become_plain(tmp_path):
    def broadcast(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.codec_context.color_trc, stream.codec_context.colorspace = 18, 9  # HLG, BT.2020

    options = {"flags": "+ildct+ilme"}
    video = write_video(tmp_path / "a.mp4", shots(("grey", 2)), options=options, prepare=broadcast)
    frames = [frame.decoded for frame in FrameReader(cut(video, 0.5, 1.5))]
    assert (len(frames), frames[0].width, frames[0].interlaced_frame, frames[0].colorspace) == (
        10,
        192,
        False,
        1,
    )


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.gif", {"codec": "gif", "pixels": "rgb8"}),
        ("a.avi", {"codec": "mjpeg", "pixels": "yuvj422p"}),
        ("a.mov", {"codec": "png", "pixels": "rgba"}),
        ("a.mxf", {"codec": "mpeg2video"}),
        ("a.mov", {"before": beeping(3, [1.5], "pcm_s24le", "7.1")}),
        ("a.mkv", {"before": beeping(3, [1.5], "pcm_s16le", "16c")}),
        ("a.h264", {}),
    ],
)
def test_other_kinds_of_file_keep_their_colours(tmp_path, name, settings):
    frames = shots(("grey", 1), ("red", 1), ("grey", 1), rate=25)
    video = write_video(tmp_path / name, frames, rate=25, **settings)
    wanted = list(FrameReader(video))[30].image(ImageSpec(2, 2))
    clip = cut(video, 1, 2)
    images = [frame.image(ImageSpec(2, 2)) for frame in FrameReader(clip)]
    assert len(images) == 25
    np.testing.assert_allclose(images[12], wanted, atol=6)
    assert "before" not in settings or beeps(clip) == pytest.approx([0.5], abs=0.005)


def test_nothing_is_overwritten_unasked(run, film, write):
    precious = write("precious", "out/02-film-0m10s.mp4")
    arguments = "export", film, "--span", 1, 2, "--span", "0:10", "0:11", "--out", precious.parent
    assert "--overwrite" in run(*arguments).error
    assert (list(precious.parent.iterdir()), precious.read_text()) == ([precious], "precious")
    assert run(*arguments, "--overwrite").err == f"Wrote 2 clips to {precious.parent}.\n"
    assert (
        "the video itself"
        in run("export", film, "--span", 1, 2, "--out", film, "--overwrite").error
    )


def test_a_file_that_appears_meanwhile_is_not_overwritten(film, tmp_path, monkeypatch):
    def race(cuts, file, *_):
        file.write_text("clip"), (tmp_path / "a.mp4").write_text("precious")

    monkeypatch.setattr(writing, "write_cut", race)
    with pytest.raises(VidspanError, match="it exists"):
        vidspan.export(Moment(str(film), 1, 2, 1), tmp_path / "a.mp4")
    assert (tmp_path / "a.mp4").read_text() == "precious"


def test_a_failure_leaves_no_half_written_file(film, tmp_path):
    moments = [Moment(str(film), 1, 9, 1), Moment(str(film), 50, 51, 1)]
    with pytest.raises(VidspanError, match="it ends at 31 s"):
        vidspan.export(moments, tmp_path / "out" / "reel.mp4")
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
def test_a_clips_name_is_plain_whatever_the_videos_is(film):
    video = film.rename(film.with_name("-rf $(été)\n..;\udce9" + "ü" * 100 + ".mp4"))
    assert cut(video, 1, 2).name == f"01-rf-été-{'ü' * 35}-0m01s.mp4"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--span", 2, 1, "--out", "a.mp4"], "no moment lasts from 2 to 1 s"),
        (["--span", 1, 2, "--out", "a.docx"], "no export as '.docx'"),
        (["--span", 1, 2, "--span", 3, 4, "--out", "a.mp4", "--copy"], "Give a folder"),
        (["--span", 40, 41, "--out", "a", "--copy"], "ends before 40 s"),
        (["--out", "a.mp4"], "--span START END"),
    ],
)
def test_a_bad_request(run, film, monkeypatch, arguments, cause):
    monkeypatch.chdir(film.parent)
    assert cause in run("export", film, *arguments).error
