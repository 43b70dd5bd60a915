import threading
import time

import numpy as np
import pytest

from support.colour_encoder import ColourEncoder
from support.videos import restless, shots, write_video
from vidspan.core.errors import VideoError
from vidspan.core.progress import SILENT
from vidspan.core.quality import Quality
from vidspan.library.several import features_of_each


def test_videos_are_decoded_at_once_and_come_in_order(tmp_path, write):
    videos = [write_video(tmp_path / f"{n}.mp4", shots(("red", n))) for n in (9, 5, 2)]
    videos.insert(1, write("not a video", "bad.mp4"))
    together = threading.Barrier(3, timeout=60)
    encoder = ColourEncoder(on_picture=lambda count: together.wait())
    first, bad, *others = features_of_each(videos, encoder, None, SILENT, decoders=3)
    assert isinstance(bad, VideoError)
    assert [features.duration for features in (first, *others)] == [9, 5, 2]


def test_copies_are_encoded_once(film, write):
    encoder, copy = ColourEncoder(), write(film.read_bytes(), "copy.mp4")
    first, second = features_of_each([film, copy], encoder, None, SILENT, decoders=2)
    np.testing.assert_array_equal(first.edges, second.edges)
    assert encoder.encoded == len(first.times)


def test_leaving_early_stops_the_other_decoders_and_keeps_their_work(tmp_path, film, home):
    long, has_begun = write_video(tmp_path / "long.mp4", restless(200)), threading.Event()

    def slowly(count):
        time.sleep(0.02)
        if count > 70:  # the film has 31
            has_begun.set()

    results = features_of_each([film, long], ColourEncoder("1", slowly), Quality.BEST, SILENT, 2)
    assert next(results).duration == 31
    has_begun.wait(60)
    results.close()
    assert len(list(home.rglob("*.partial"))) == 1
    (resumed,) = features_of_each([long], encoder := ColourEncoder(), Quality.BEST, SILENT)
    assert len(resumed.times) == pytest.approx(200, abs=1)
    assert 0 < encoder.encoded < 170
