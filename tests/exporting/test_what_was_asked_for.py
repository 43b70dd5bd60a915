"""An export has the footage and the facts that were found, and no others."""

import json
import struct
from datetime import datetime

import pytest

import vidspan
from support.clips import watch
from support.videos import numbered, shots, write_video
from vidspan import Moment, VidspanError
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.exporting import writing


@pytest.fixture
def trimmed(tmp_path):
    """It plays 2 to 12 s and 26 to 34 s of its frames, which have key frames 5 s apart."""
    options = {"g": "50", "sc_threshold": "0", "bf": "0"}
    content = write_video(path := tmp_path / "a.mov", numbered(350), options=options).read_bytes()
    scale = struct.unpack_from(">I", content, content.index(b"mdhd") + 16)[0]
    edits = [struct.pack(">IiI", 1000 * (b - a), a * scale, 2**16) for a, b in ((2, 12), (26, 34))]
    entries = content.index(b"elst") + 8
    grown = bytearray(content[:entries] + struct.pack(">I", 2) + b"".join(edits))
    for box in (b"moov", b"trak", b"edts", b"elst"):
        at = content.rindex(box) - 4
        struct.pack_into(">I", grown, at, struct.unpack_from(">I", content, at)[0] + 12)
    path.write_bytes(grown + content[entries + 16 :])
    return path


def test_a_copy_never_shows_what_an_edit_list_hides(trimmed, tmp_path):
    shown, refused = {*range(20, 120), *range(260, 340)}, []
    for start in range(17):
        moment, out = Moment(str(trimmed), start, start + 1, 1), tmp_path / str(start)
        asked_for = set(watch(vidspan.export(moment, out)[0])[1])
        try:
            (clip,) = vidspan.export(moment, out, copy=True)
        except VidspanError as error:
            refused.append("footage that was cut out" in str(error))
        else:
            assert asked_for <= set(watch(clip)[1]) <= shown
    assert all(refused)
    assert 0 < len(refused) < 17


@pytest.mark.parametrize("has_grown", [False, True])
def test_a_video_may_grow_during_an_export_but_not_be_replaced(film, monkeypatch, has_grown):
    write_cut, reel = writing.write_cut, film.with_name("reel.mp4")

    def meanwhile(*arguments):
        if has_grown:
            film.write_bytes(film.read_bytes() + b"\0\0\0\x08free")
        else:
            write_video(film, shots(("yellow", 60)))
        write_cut(*arguments)

    monkeypatch.setattr(writing, "write_cut", meanwhile)
    moments = [Moment(str(film), 1, 2, 1)] * 2
    if has_grown:
        assert vidspan.export(moments, reel) == [reel]
    else:
        with pytest.raises(VidspanError, match="changed or removed during the export"):
            vidspan.export(moments, reel)
        assert not reel.exists()


def test_json_keeps_every_field_also_when_it_is_exported_again(run, film, tmp_path):
    about = {"matched": ("seen", "words"), "said": "Hello.", "region": (0.1, 0.2, 0.3, 0.4)}
    about |= {"camera": "Canon", "copies": ("b.mp4",), "accepted": True, "peak": 11.0}
    moment = Moment(str(film), 10, 12, 0.5, recorded=datetime(2024, 5, 31, 12), **about)
    (first,) = vidspan.export(moment, tmp_path / "first.json")
    (written,) = json.loads(first.read_text())["moments"]
    expected = json.loads(json.dumps(about)) | {"recorded": "2024-05-31T12:00:00"}
    assert written.items() > expected.items()
    run("export", first, "--out", again := tmp_path / "again.json", "--pad", 1)
    padded = {"start": 9, "end": 13, "recorded": "2024-05-31T11:59:59"}
    assert json.loads(again.read_text())["moments"] == [written | padded]


@pytest.mark.parametrize("query", ["-5 degrees", "=1+1", "'-5 degrees", "'tis rain", "@home"])
def test_a_query_reads_back_from_csv_as_it_was(film, tmp_path, query):
    (table,) = vidspan.export(Moment(str(film), 1, 2, 1, query=query), tmp_path / "a.csv")
    assert [example.query for example in read_annotations(table)] == [query]
