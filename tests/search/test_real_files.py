"""What cameras, phones and storage servers really leave in a folder."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import av
import pillow_heif
import pytest
from PIL import Image

import vidspan
from support.videos import flat, shots, subtitles, write_video
from vidspan import VidspanWarning
from vidspan.library.catalogue import full_text
from vidspan.library.files import walking
from vidspan.search.pipeline import Searcher

pytestmark = pytest.mark.usefixtures("colour_encoder", "meanings", "settled")
TAKE = ("grey", 10), ("red", 6), ("grey", 8)


@pytest.fixture
def take_and_proxy(tmp_path):
    """The proxy comes first by name, and is the larger file."""
    (folder := tmp_path / "shoot" / "Proxy").mkdir(parents=True)
    proxy = write_video(folder / "a.mov", shots(*TAKE, size=(48, 32)), options={"g": "1"})
    take = write_video(folder.with_name("a.mov"), shots(*TAKE))
    assert proxy.stat().st_size > take.stat().st_size
    return take, proxy


@pytest.mark.parametrize("matches_itself", [True, False])
def test_the_original_stands_for_its_proxy(take_and_proxy, monkeypatch, matches_itself):
    (take, proxy), moments = take_and_proxy, Searcher._moments

    def only_the_proxys(*arguments):
        return [moment for moment in moments(*arguments) if moment.video.path == str(proxy)]

    if not matches_itself:
        monkeypatch.setattr(Searcher, "_moments", only_the_proxys)
    (moment,) = vidspan.find("red", take.parent)
    assert (moment.video, moment.copies) == (str(take), (str(proxy),))


BINS = ["#snapshot/GMT-1", "@Recently-Snapshot", "@Recycle", "#recycle", "$Recycle.Bin", ".zfs"]


def test_snapshots_and_bins_are_passed_over_and_counted(run, library, film, monkeypatch):
    for name in BINS:
        (film.parent / name).mkdir(parents=True)
        shutil.copy(film, film.parent / name)
    with monkeypatch.context() as earlier:
        earlier.setattr(walking, "_BINS", walking.re.compile("none"))
        library.index(film.parent)
    assert len(library.videos()) == len(BINS)
    assert "Passed over 6 recycle or snapshot folders." in run("index", film.parent).err
    assert [(m.video, m.copies) for m in library.search("red")] == [(str(film), ())]
    assert vidspan.find("red", film.parent / "@Recycle")  # if it is asked for


def test_a_second_video_track_is_named_at_every_search(run, film, library):
    with av.open(film) as source, av.open(dash := film.with_name("dash.mp4"), "w") as output:
        tracks = [output.add_stream_from_template(source.streams.video[0]) for _ in range(2)]
        for track in tracks:
            source.seek(0)
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = track
                output.mux(packet)
    for _ in range(2):
        assert run("find", "nothing", dash).err.count("only one of its 2 video tracks") == 1
    assert run("find", "red", dash).err.count("-map 0:1") == 1
    assert "2 video tracks" in library.search("red").notes[0]
    assert "2 video tracks" in run("status", "--files").out


def test_a_raw_stream_without_a_rate_says_that_its_times_are_a_guess(tmp_path):
    def raw(name, settings):
        options = {"x265-params": f"log-level=none:{settings}"}
        return write_video(tmp_path / name, shots(*TAKE), codec="libx265", options=options)

    assert vidspan.find("red", raw("timed.hevc", "vui-timing-info=1"))[0].start == 10
    with pytest.warns(VidspanWarning, match="states no frame rate, so its times assume 25"):
        vidspan.find("red", raw("ch3.hevc", "vui-timing-info=0"))


@pytest.mark.parametrize("was_stored_before", [False, True])
def test_chinese_is_found_in_either_script(library, film, home, monkeypatch, was_stored_before):
    subtitles(film.with_suffix(".srt"), (2, 5, "先打開電腦。"), (20, 23, "这个发票已经发了。"))
    with monkeypatch.context() as earlier:
        if was_stored_before:
            earlier.setattr(full_text, "simplified", lambda text: text)
        library.index(film)
    if was_stored_before:
        with closing(sqlite3.connect(next(home.glob("catalogue*")))) as catalogue:
            catalogue.executescript("PRAGMA user_version = 7; PRAGMA application_id = 7")
    for query, start in (("电脑", 2), ("發票", 20)):
        best = library.search(query, match="said")[0]
        assert (best.start, "words" in best.matched) == (start, True)


def test_a_phones_photo_is_a_query(shoot, tmp_path):
    pillow_heif.from_pillow(Image.fromarray(flat("blue"))).save(photo := tmp_path / "IMG_1.HEIC")
    assert Path(vidspan.find(None, shoot, image=photo)[0].video).name == "blue.mp4"
