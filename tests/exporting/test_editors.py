"""What each editing program needs of a timeline, and a real engine's render of one."""

import shutil
import struct
import subprocess
import xml.etree.ElementTree as ElementTree
from fractions import Fraction

import opentimelineio as otio
import pytest

import vidspan
from support.clips import watch
from support.videos import numbered, shots, write_video
from vidspan import Moment, VidspanError, VidspanWarning

FAST = Fraction(60000, 1001)


def exported(path, *videos, **settings):
    vidspan.export([Moment(str(v), 0, 0.5, 1) for v in videos], path, overwrite=True, **settings)
    return ElementTree.parse(path)


def timed(path, rate, timecode, *, track=None):
    """`track` replaces the timecode track's flags, time scale, frame duration and frame count."""
    frames = numbered(round(rate), rate)
    write_video(path, frames, rate=rate, prepare=lambda s: s.metadata.update(timecode=timecode))
    if track:
        content = bytearray(path.read_bytes())
        description = content.index(b"tmcd", content.rindex(b"stsd"))
        struct.pack_into(">IIIB", content, description + 16, *track)
        path.write_bytes(content)
    return path


def starts(document):
    return [Fraction(document.find(f".//{t}").get("start")[:-1]) for t in ("asset", "asset-clip")]


def test_final_cut_gets_no_start_that_only_sonys_own_track_states(tmp_path):
    video = timed(tmp_path / "C0001.MP4", 25, "00:00:00:00")
    content = video.read_bytes()
    # Make the track Sony's: its first sample has the time in bytes 13 to 17.
    stco = content.rindex(b"stco") + 12
    content = content[:stco] + struct.pack(">I", len(content) + 8) + content[stco + 4 :]
    content += struct.pack(">I4s13x5B", 26, b"free", 1, 2, 3, 0, 4)
    video.write_bytes(content.replace(b"tmcd", b"rtmd"))
    assert starts(exported(tmp_path / "a.fcpxml", video)) == [0, 0]
    clock = 3723 + Fraction(4, 25)
    assert starts(exported(tmp_path / "a.fcpxml", video, editor="resolve")) == [clock, clock]
    assert exported(tmp_path / "a.xml", video).findtext(".//file/timecode/string") == "01:02:03:04"


def test_a_timecode_that_claims_to_drop_frames_at_24_is_still_the_start(tmp_path):
    video = timed(tmp_path / "a.mov", 24, "10:00:00:12", track=(1, 24, 1, 24))
    assert starts(exported(tmp_path / "a.fcpxml", video)) == [Fraction(72001, 2)] * 2


def test_a_timecode_track_at_half_the_videos_rate(tmp_path):
    # 216,015 frames at 30 a second
    video = timed(tmp_path / "a.mov", FAST, "01:00:00:15", track=(0, 30000, 1001, 30))
    assert starts(exported(tmp_path / "a.fcpxml", video)) == [216_015 * 2 / FAST] * 2
    stated = exported(tmp_path / "a.xml", video).find(".//file/timecode")
    texts = [stated.findtext(name) for name in ("string", "frame", "rate/timebase")]
    assert texts == ["02:00:00:15", "216015", "30"]


@pytest.mark.parametrize(("rate", "project"), [(48, "1/24s"), (96, "1/24s"), (50, "1/50s")])
def test_a_final_cut_project_has_a_rate_that_it_offers(tmp_path, rate, project):
    video = timed(tmp_path / "a.mov", rate, "00:00:00:00")
    assert exported(tmp_path / "a.fcpxml", video).find(".//format").get("frameDuration") == project


def motions(document):
    values = (item.findall("filter/effect/parameter/value") for item in document.iter("clipitem"))
    return [[float(value.text) for value in each] for each in values]


def test_premiere_is_told_to_turn_and_fit_clips_and_resolve_is_not(tmp_path):
    def video(name, size, turn=0):
        def prepare(stream):
            stream.set_display_rotation(turn)  # counterclockwise

        return write_video(tmp_path / name, shots(("red", 1), size=size), prepare=prepare)

    videos = [video("phone.mov", (96, 64), -90), video("upright.mov", (64, 96))]
    videos += [video("large.mov", (256, 144)), video("other way.mov", (192, 128), 90)]
    with pytest.warns(VidspanWarning, match="--editor resolve"):
        by_default = exported(out := tmp_path / "a.xml", *videos)
    premiere = exported(out, *videos, editor="premiere")
    assert motions(by_default) == motions(premiere) == [[100, 90], [], [25, 0], [50, -90]]
    assert [width.text for width in premiere.iter("width")][:2] == ["64", "96"]
    assert motions(exported(out, *videos, editor="resolve")) == [[]] * 4
    with pytest.raises(VidspanError, match="premiere, resolve, final-cut"):
        exported(out, *videos, editor="avid")


@pytest.mark.skipif(not shutil.which("melt"), reason="MLT is not installed")
@pytest.mark.parametrize("suffix", ["otio", "xml", "edl"])
def test_mlt_renders_the_frames_of_the_reel(tmp_path, suffix):
    """MLT is the engine of Kdenlive and Shotcut. OpenTimelineIO's adapters convert for it."""
    video = write_video(tmp_path / "a.mp4", numbered(200, 25), rate=25)
    moments = [Moment(str(video), *span, 1) for span in ((4.0, 4.6), (0.52, 1.0), (7.5, 8))]
    (reel,), (file,) = (vidspan.export(moments, tmp_path / f"cut.{s}") for s in ("mp4", suffix))
    timeline = otio.adapters.read_from_file(str(file), **({"rate": 25} if suffix == "edl" else {}))
    otio.adapters.write_to_file(timeline, str(project := tmp_path / "cut.mlt"))
    settings = ["vcodec=libx264", "an=1", "width=96", "height=64", "frame_rate_num=25"]
    command = ["melt", "-silent", project, "-consumer", f"avformat:{tmp_path / 'out.mp4'}"]
    subprocess.run([*command, *settings, "frame_rate_den=1", "aspect=1.5"], check=True, timeout=60)
    assert watch(tmp_path / "out.mp4")[1] == watch(reel)[1]
