import threading
import time

import numpy as np
import pytest

from support.colour_encoder import ColourEncoder, extractor_with
from support.videos import restless, shots, write_video
from vidspan.core.errors import VideoError
from vidspan.core.quality import Quality
from vidspan.library.indexing import parallel
from vidspan.library.indexing.parallel import decoder_count
from vidspan.streams.frames.stream import unpack_frames


@pytest.fixture(autouse=True)
def three_decoders(monkeypatch):
    monkeypatch.setattr(parallel, "decoder_count", lambda: 3)


def test_videos_are_decoded_at_once_and_come_in_order(tmp_path, write, monkeypatch):
    videos = [write_video(tmp_path / f"{n}.mp4", shots(("red", n))) for n in (9, 5, 2)]
    videos.insert(1, write("not a video", "bad.mp4"))
    together = threading.Barrier(3, timeout=60)
    encoder = ColourEncoder(on_image=lambda count: together.wait())
    first, bad, *others = dict(extractor_with(encoder, monkeypatch).load(videos)).values()
    assert isinstance(bad, VideoError)
    assert [unpack_frames(video["picture"]).duration for video in (first, *others)] == [9, 5, 2]


def test_copies_are_encoded_once(film, write, monkeypatch):
    encoder, copy = ColourEncoder(), write(film.read_bytes(), "copy.mp4")
    first, second = extractor_with(encoder, monkeypatch).videos([film, copy])
    np.testing.assert_array_equal(first.edges, second.edges)
    assert encoder.encoded == len(first.times)


def test_leaving_early_stops_the_other_decoders_and_keeps_their_work(
    tmp_path, film, home, monkeypatch
):
    long, has_begun = write_video(tmp_path / "long.mp4", restless(200)), threading.Event()

    def slowly(count):
        time.sleep(0.02)
        if count > 70:  # the film has 31
            has_begun.set()

    results = extractor_with(ColourEncoder("1", slowly), monkeypatch, Quality.BEST).videos(
        [film, long]
    )
    assert next(results).duration == 31
    has_begun.wait(60)
    results.close()
    assert len(list(home.rglob("*.partial"))) == 1
    resumed = extractor_with(encoder := ColourEncoder(), monkeypatch, Quality.BEST).video(long)
    assert len(resumed.times) == pytest.approx(200, abs=1)
    assert 0 < encoder.encoded < 170


@pytest.mark.parametrize(("cores", "decoders"), [(1, 1), (2, 2), (11, 2), (16, 4), (128, 8)])
def test_the_number_of_decoders_follows_the_cores(monkeypatch, cores, decoders):
    monkeypatch.setattr(parallel, "usable_cores", lambda: cores)
    assert decoder_count() == decoders
