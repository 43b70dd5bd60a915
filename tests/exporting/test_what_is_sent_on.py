"""What is made to be sent on says neither where it was filmed nor where it is kept."""

import av
import pytest

import vidspan
from support.clips import beeping
from support.videos import numbered, write_video
from vidspan import Moment
from vidspan.media.cutting import PREVIEW, VideoSpan, write_cut

PLACE = "+48.8577+002.2950/"
PLACE_TAGS = ("location", "location-eng", "com.apple.quicktime.location.ISO6709", "GPSCoordinates")


def test_no_html_has_a_folder_and_namesakes_are_told_apart(tmp_path):
    moments = []
    for name in ("alice", "bob"):
        (folder := tmp_path / name).mkdir()
        moments.append(Moment(str(write_video(folder / "a.mp4", numbered(20))), 0, 1, 0.5))
    sheet = vidspan.export(moments, tmp_path / "sheet.html")[0].read_text()
    for text in (sheet, moments[0]._repr_html_()):
        assert tmp_path.name not in text
        assert "/alice/" not in text
    assert "a.mp4 (1 of 2)" in sheet
    assert "a.mp4 (2 of 2)" in sheet


@pytest.fixture(params=["mkv", "mov", "ts"])
def located(request, tmp_path):
    """A video with its place on the file, on each stream and, in TS, in a data track."""

    def tag(owner):
        owner.metadata.update(dict.fromkeys(PLACE_TAGS, PLACE))

    def add_place(output):
        packets = beeping(3, [1.5], language="fra")(output)
        if request.param == "ts":
            track = output.add_data_stream("bin_data")
            packet = av.Packet(PLACE.encode())
            packet.stream, packet.pts, packet.dts = track, 0, 0
            packet.time_base = packets[0].time_base
            packets.append(packet)
        for owner in (output, *output.streams):
            tag(owner)
        return packets

    path = tmp_path / f"a.{request.param}"
    write_video(path, numbered(30), before=add_place, prepare=tag)
    assert PLACE.encode() in path.read_bytes()
    return path


@pytest.mark.parametrize("kind", ["copy", "clip", "reel", "preview"])
def test_no_cut_keeps_the_place(located, tmp_path, kind):
    moment, out = Moment(str(located), 0, 2, 1), tmp_path / "out.mp4"
    if kind == "preview":
        write_cut([VideoSpan(located, 0, 2)], out, PREVIEW)
    elif kind == "reel":
        vidspan.export([moment, moment], out)
    else:
        (out,) = vidspan.export(moment, tmp_path / "clips", copy=kind == "copy")
    assert PLACE.encode() not in out.read_bytes()
    with av.open(str(out)) as cut:
        assert not any("location" in key.lower() for key in cut.metadata)
        assert kind == "preview" or cut.streams.audio[0].metadata["language"] == "fra"
