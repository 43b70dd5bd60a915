import xml.etree.ElementTree as ElementTree
from fractions import Fraction
from urllib.parse import unquote, urlsplit

import opentimelineio as otio
import pytest

import vidspan
from support.clips import beeping
from support.videos import flat, numbered, write_video
from vidspan import Moment, VidspanWarning

FILM, NTSC = Fraction(24000, 1001), Fraction(30000, 1001)
FORMATS = pytest.mark.parametrize("suffix", ["otio", "edl", "xml"])


def source(path, rate, timecode=None, reel=None, **settings):
    """It lasts 100 minutes, as its last frame comes that late."""

    def tag(stream):
        stream.metadata.update(
            {k: v for k, v in (("timecode", timecode), ("reel_name", reel)) if v}
        )

    frames = [*numbered(40, rate), (round(6000 * rate) / Fraction(rate), flat("grey"))]
    return write_video(path, frames, rate=rate, options={"bf": "0"}, prepare=tag, **settings)


def read_back(moments, path, rate):
    vidspan.export(moments, path)
    settings = {"rate": float(rate)} if path.suffix == ".edl" else {}
    return otio.adapters.read_from_file(str(path), **settings)


@FORMATS
@pytest.mark.parametrize(
    ("rate", "timecode", "first", "at_90_minutes"),
    [
        (FILM, None, 0, "01:29:54:15"),
        (FILM, "10:00:00:00", 864_000, "11:29:54:15"),
        (NTSC, "01:00:00;00", 107_892, "02:30:00;00"),
        (NTSC, "01:00:00:00", 108_000, "02:29:54:18"),
        (Fraction(25), "00:00:10:05", 255, "01:30:10:05"),
    ],
    ids=["23.976", "23.976 with timecode", "drop-frame", "non-drop", "25"],
)
def test_there_is_no_drift_at_the_90th_minute(
    tmp_path, suffix, rate, timecode, first, at_90_minutes
):
    video, late = source(tmp_path / "a.mov", rate, timecode), round(5400 * rate)
    frames = [(late, late + 101), (7, 30), (late, late + 101)]
    moments = [Moment(str(video), *(round(float(n / rate), 6) for n in span), 1) for span in frames]
    timeline = read_back(moments, out := tmp_path / f"a.{suffix}", rate)
    clips = list(timeline.video_tracks()[0])
    ranges = [clip.source_range for clip in clips]
    assert [(r.start_time.value, r.duration.value) for r in ranges] == [
        (first + a, b - a) for a, b in frames
    ]
    assert ranges[0].start_time.rate == pytest.approx(float(rate), abs=1e-9)
    assert [clip.range_in_parent().start_time.value for clip in clips] == [0, 101, 124]
    drops = ";" in (timecode or "")
    if suffix == "edl":
        assert f"C        {at_90_minutes} " in out.read_text()
        assert ("FCM: DROP FRAME" in out.read_text()) == drops
    if suffix == "xml":
        element = ElementTree.parse(out).find(".//file/timecode")
        assert (element.findtext("string"), element.findtext("displayformat")) == (
            timecode or "00:00:00:00",
            "DF" if drops else "NDF",
        )


def test_an_mxf_files_timecode(tmp_path):
    def tag(stream):
        stream.container.metadata["timecode"] = "10:00:00;02"

    video = write_video(
        tmp_path / "a.mxf", numbered(90, NTSC), codec="mpeg2video", rate=NTSC, prepare=tag
    )
    (file,) = vidspan.export(Moment(str(video), 1.001, 2.002, 1), tmp_path / "a.edl")
    assert "10:00:01;02 10:00:02;02 01:00:00;00 01:00:01;00" in file.read_text()


def test_reel_names_are_embedded_or_else_from_the_files_and_differ(tmp_path):
    (tmp_path / "day 2").mkdir()
    videos = [source(tmp_path / "a.mov", 25, "01:00:00:00", "A001C003_R1AB")]
    videos += [
        source(tmp_path / name, 25) for name in ("my take.mov", "day 2/my take.mov", "bl.mov")
    ]
    moments = [Moment(str(video), 1, 2, 1) for video in videos]
    for suffix in ("edl", "otio"):
        clips = read_back(moments, tmp_path / f"a.{suffix}", 25).video_tracks()[0]
        assert [clip.metadata["cmx_3600"]["reel"] for clip in clips] == [
            "A001C003_R1AB",
            "my_take",
            "my_take_2",
            "bl_2",
        ]
    vidspan.export(moments, tmp_path / "a.xml")
    assert (
        ElementTree.parse(tmp_path / "a.xml").findtext(".//file/timecode/reel/name")
        == "A001C003_R1AB"
    )


@FORMATS
def test_audio_goes_with_the_video(tmp_path, suffix):
    loud = source(tmp_path / "loud.mov", 25, before=beeping(3, [], layout="stereo"))
    moments = [
        Moment(str(video), 1, 2, 1) for video in (loud, source(tmp_path / "mute.mov", 25), loud)
    ]
    tracks = read_back(moments, tmp_path / f"a.{suffix}", 25).audio_tracks()
    assert len(tracks) == (1 if suffix == "otio" else 2)
    assert [clip.range_in_parent().start_time.value for clip in tracks[-1].find_clips()] == [0, 50]


@pytest.mark.parametrize("suffix", ["otio", "xml"])
def test_each_video_keeps_its_rate_and_an_odd_one_is_placed_by_time(tmp_path, suffix):
    moments = [
        Moment(str(source(tmp_path / f"{rate}.mov", rate)), 5400, 5404, 1) for rate in (25, 50, 3)
    ]
    clips = read_back(moments, tmp_path / f"a.{suffix}", 25).video_tracks()[0]
    starts = [clip.source_range.start_time for clip in clips]
    assert [(start.rate, start.to_seconds()) for start in starts] == [
        (25, 5400),
        (50, 5400),
        (30, 5400),
    ]
    with pytest.warns(VidspanWarning, match="one frame rate"):
        assert read_back(moments, tmp_path / "a.edl", 25).duration().to_seconds() == 12


@FORMATS
def test_names_and_queries_stay_text(tmp_path, suffix):
    video = source(tmp_path / "a <b>&amp; 100% é#.mov", 25)
    query = f"</name><!-- \x01\ufffe\r\n002  BL V C{' 00:00:00:00 00:00:01:00' * 2}\u2028x"
    timeline = read_back([Moment(str(video), 1, 2, 1, query=query)], tmp_path / f"a.{suffix}", 25)
    (clip,) = timeline.find_clips()
    address = clip.media_reference.target_url
    assert clip.name == video.name
    assert (address if suffix == "edl" else unquote(urlsplit(address).path)) == video.as_posix()
