import xml.etree.ElementTree as ElementTree
from fractions import Fraction
from urllib.parse import unquote, urlsplit

import opentimelineio as otio
import pytest

import vidspan
from support.clips import beeping, watch
from support.videos import flat, numbered, write_video
from vidspan import Moment, VidspanError, VidspanWarning
from vidspan.exporting import writing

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
    assert len(tracks) == (2 if suffix == "edl" else 1)
    assert [clip.range_in_parent().start_time.value for clip in tracks[-1].find_clips()] == [0, 50]


@pytest.mark.parametrize("suffix", ["otio", "xml"])
def test_each_video_keeps_its_rate_and_an_odd_one_is_placed_by_time(tmp_path, suffix):
    moments = [
        Moment(str(source(tmp_path / f"{rate}.mov", rate)), 5400, 5404, 1) for rate in (25, 50, 3)
    ]
    clips = read_back(moments, tmp_path / f"a.{suffix}", 25).video_tracks()[0]
    starts = [clip.source_range.start_time for clip in clips]
    assert [start.to_seconds() for start in starts] == [5400] * 3
    assert [clip.available_range().duration.rate for clip in clips] == [25, 50, 30]
    with pytest.warns(VidspanWarning, match="one frame rate"):
        assert read_back(moments, tmp_path / "a.edl", 25).duration().to_seconds() == 12


@FORMATS
def test_names_and_queries_stay_text(tmp_path, suffix):
    video = source(tmp_path / "a <b>&amp; 100% é#.mov", 25)
    query = f"</name><!-- \x01\ufffe\r\n002  BL V C{' 00:00:00:00 00:00:01:00' * 2}\u2028x"
    timeline = read_back([Moment(str(video), 1, 2, 1, query=query)], tmp_path / f"a.{suffix}", 25)
    (clip,) = timeline.find_clips()
    address = clip.media_reference.target_url
    assert (clip.name, clip.markers[0].name[:11]) == (video.name, "</name><!--")
    assert (unquote(urlsplit(address).path) if suffix == "xml" else address) == video.as_posix()


def parsed(moments, path):
    vidspan.export(moments, path)
    return ElementTree.parse(path)


def seconds(text):
    return Fraction(text.removesuffix("s"))


def test_xml_links_video_to_audio_and_gives_the_medias_duration(tmp_path):
    loud = source(tmp_path / "loud.mov", 25, before=beeping(3, [], layout="stereo"))
    videos = loud, source(tmp_path / "mute.mov", 25), loud
    tree = parsed([Moment(str(video), 1, 2, 1) for video in videos], tmp_path / "a.xml")
    last = tree.findall(".//video/track/clipitem")[-1]
    links = [[part.text for part in link] for link in last.findall("link")]
    assert len(links) == 3
    for name, kind, track, position, *_ in links:
        item = tree.find(f".//sequence/media/{kind}/track[{track}]/clipitem[{position}]")
        assert (item.get("id"), item.findtext("start")) == (name, "50")
    assert {e.text for e in tree.findall(".//clipitem/duration")} == {"150001"}
    assert max(len(element.findall("rate")) for element in tree.iter()) == 1


def test_xml_counts_every_clip_at_the_sequences_rate(tmp_path):
    moments = [Moment(str(source(tmp_path / f"{r}.mov", r)), 2, 4, 1) for r in (30, 25)]
    item = parsed(moments, tmp_path / "a.xml").findall(".//clipitem")[1]
    parts = "in", "out", "start", "end", "rate/timebase", "file/rate/timebase"
    assert [int(item.findtext(part)) for part in parts] == [60, 120, 60, 120, 30, 25]


@pytest.mark.parametrize(
    ("size", "pixel", "name", "is_wide"),
    [
        ((720, 576), Fraction(64, 45), "PAL-601", "TRUE"),
        ((720, 480), Fraction(8, 9), "NTSC-601", "FALSE"),
        ((1440, 1080), Fraction(4, 3), "HD-(1440x1080)", "FALSE"),
    ],
)
def test_anamorphic_pixels_keep_their_shape(tmp_path, size, pixel, name, is_wide):
    def shape(stream):
        stream.codec_context.sample_aspect_ratio = pixel

    video = write_video(tmp_path / "a.mov", [(0, flat("red", size))], rate=25, prepare=shape)
    moments = [Moment(str(video), 0, 0.04, 1)]
    about = parsed(moments, tmp_path / "a.xml").find(".//file//samplecharacteristics")
    parts = "width", "pixelaspectratio", "anamorphic"
    assert [about.findtext(part) for part in parts] == [str(size[0]), name, is_wide]
    about = parsed(moments, tmp_path / "a.fcpxml").find(".//format").attrib
    assert (int(about["width"]), Fraction(int(about["paspH"]), int(about["paspV"]))) == (
        size[0],
        pixel,
    )


@pytest.mark.parametrize("rate", [Fraction(120000, 1001), Fraction(100)])
def test_a_high_rate_and_its_timecode_are_kept(tmp_path, rate):
    video, base = source(tmp_path / "a.mov", rate, "10:00:00:50"), round(rate)
    moments = [Moment(str(video), float(10 / rate), float(30 / rate), 1)]
    file = parsed(moments, tmp_path / "a.xml").find(".//file")
    assert [file.findtext(p) for p in ("rate/timebase", "timecode/string")] == [
        str(base),
        "10:00:00:50",
    ]
    (clip,) = read_back(moments, tmp_path / "a.otio", rate).find_clips()
    assert clip.source_range.start_time.value == 36_000 * base + 60
    clip = parsed(moments, tmp_path / "a.fcpxml").find(".//asset-clip")
    assert [seconds(clip.get(key)) * rate for key in ("start", "duration")] == [
        36_000 * base + 60,
        20,
    ]
    with pytest.warns(VidspanWarning, match="one frame rate"):
        (edl,) = vidspan.export(moments, tmp_path / "a.edl")
    assert "10:00:00:30 10:00:00:40" in edl.read_text()


def test_drop_frame_timecode_keeps_its_label_in_an_edl_of_another_rate(tmp_path):
    videos = source(tmp_path / "a.mov", 25), source(tmp_path / "b.mov", NTSC, "14:00:04;00")
    with pytest.warns(VidspanWarning, match="one frame rate"):
        (edl,) = vidspan.export([Moment(str(v), 0, 1, 1) for v in videos], tmp_path / "a.edl")
    assert "C        14:00:04:00 " in edl.read_text()


def test_fcpxml_places_each_clip_within_its_asset_and_on_the_projects_frames(tmp_path):
    first = source(
        tmp_path / "a <é>.mov", NTSC, "01:00:00;00", before=beeping(3, [], layout="stereo")
    )
    moments = [Moment(str(first), 1.001, 2.002, 1, query='a "dog" & <b>\x01')]
    moments.append(Moment(str(source(tmp_path / "b.mov", 25)), 5999, 6001, 1))
    tree = parsed(moments, tmp_path / "a.fcpxml")
    position = seconds(tree.find(".//sequence").get("tcStart"))
    assert (position * NTSC, tree.find(".//sequence").get("tcFormat")) == (107_892, "DF")
    for clip, start in zip(tree.iter("asset-clip"), (Fraction(1001, 1000), 5999), strict=True):
        asset = tree.find(f".//asset[@id='{clip.get('ref')}']")
        offset, length = seconds(clip.get("offset")), seconds(clip.get("duration"))
        assert seconds(clip.get("start")) - seconds(asset.get("start")) == start
        assert start + length <= seconds(asset.get("duration"))
        assert (offset, (length * NTSC).denominator) == (position, 1)
        position += length
    assert tree.find(".//marker").get("value") == 'a "dog" & <b>\\x01'
    assert tree.find(".//media-rep").get("src") == first.as_uri()


@pytest.mark.parametrize("name", ["a.mkv", "a.mts", "a.avi"])
@pytest.mark.parametrize("shift", [0, 0.013, 0.031])
def test_a_timeline_has_the_frames_of_the_clip(tmp_path, name, shift):
    frames = numbered(
        100, times=[Fraction(n, 25) + Fraction(23, 1000) * ("avi" not in name) for n in range(100)]
    )
    tick, audio = Fraction(1, 25 if "avi" in name else 1000), beeping(4, [], "mp2")
    video = write_video(tmp_path / name, frames, rate=25, tick=tick, before=audio)
    times = watch(video)[0]
    moments = [Moment(str(video), times[30] + shift, times[76] + shift, 1)]
    numbers = watch(*vidspan.export(moments, tmp_path / "a.mp4"))[1]
    item = parsed(moments, tmp_path / "a.xml").find(".//clipitem")
    assert numbers == list(range(int(item.findtext("in")), int(item.findtext("out"))))
    assert (numbers[0], numbers[-1]) == (30, 76 if shift else 75)


def test_at_a_variable_rate_a_timeline_shows_nothing_from_outside_the_moment(tmp_path):
    times = [Fraction(n, 30) + Fraction(n % 5, 250) for n in range(90)]
    video = write_video(
        tmp_path / "a.mp4", numbered(90, times=times), rate=30, tick=Fraction(1, 3000)
    )
    moment = Moment(str(video), float(times[31]), float(times[62]), 1)
    item = parsed([moment], tmp_path / "a.xml").find(".//clipitem")
    rate = int(item.findtext("rate/timebase"))
    first, last = int(item.findtext("in")) / rate, (int(item.findtext("out")) - 1) / rate
    assert moment.start <= first < moment.start + 1 / rate
    assert moment.end - 1 / rate <= last < moment.end


def test_a_review_sheet_needs_no_other_file_and_runs_no_script(tmp_path):
    video = source(tmp_path / "<i>.mov", 25, "10:00:00:00")
    moment = Moment(str(video), 1, 2, 0.5, query="<script>a</script>", written="<b>EXIT")
    text = vidspan.export([moment, moment], tmp_path / "a.html")[0].read_text()
    assert (text.count('src="data:image/jpeg'), text.count("src=")) == (2, 2)
    assert not any(tag in text for tag in ("<script", "<i>", "<b>"))
    assert all(
        part in text for part in ("&lt;b&gt;EXIT", "10:00:01:00 to 10:00:02:00", "score 0.50")
    )


def test_a_python_without_opentimelineio_wheels_is_told_so_before_any_search(monkeypatch, tmp_path):
    monkeypatch.setattr(writing, "_LACKS_OTIO_WHEELS", True)
    assert writing.Export(str(tmp_path / "a.otio")).format == "otio"  # as if built from source
    monkeypatch.setattr(writing, "find_spec", lambda name: None)
    with pytest.raises(VidspanError, match=r"Python 3\.14.*Export \.xml"):
        writing.Export(str(tmp_path / "a.otio"))
