"""Which frames are encoded, and where their clips begin and end."""

from fractions import Fraction

import numpy as np
import pytest

from support.colour_encoder import ColourEncoder
from support.videos import COLOURS, flat, restless, shots, write_video
from vidspan.encoders.video import encode_video


def encoded(path):
    return encode_video(path, ColourEncoder())


def colours(features):
    return [list(COLOURS)[row.argmax()] for row in features.embeddings[:, : len(COLOURS)]]


def test_a_still_picture_is_encoded_once(tmp_path):
    features = encoded(write_video(tmp_path / "still.mp4", shots(("red", 60))))
    assert colours(features) == ["red"]
    assert features.edges.tolist() == [0, 60]


def test_sensor_noise_is_not_change(tmp_path):
    generator = np.random.default_rng(0)
    frames = (
        (time, (picture + generator.normal(0, 6, picture.shape)).astype(np.uint8))
        for time, picture in shots(("grey", 20), size=(320, 240))
    )
    assert len(encoded(write_video(tmp_path / "noisy.mp4", frames)).times) == 1


def test_clips_end_exactly_at_cuts(film):
    features = encoded(film)
    assert colours(features) == ["grey", "red", "green", "blue"]
    assert features.edges.tolist() == pytest.approx([0, 10, 16.3, 25, 31])


def test_the_change_signal_is_kept_and_peaks_at_cuts(film):
    change = encoded(film).change
    assert change.times[change.cut_strength() > 0].tolist() == pytest.approx([10, 16.3, 25])


@pytest.mark.parametrize("start", [0.7, 7.0, 20.3, 28.0])
def test_two_seconds_in_a_small_part_of_a_fixed_picture_are_seen(tmp_path, start):
    def frames():
        for time, picture in shots(("grey", 30), size=(320, 240)):
            if start <= float(time) < start + 2:
                picture[100:130, 200:230] = COLOURS["red"]  # 1.2% of the picture
            yield time, picture

    times = encoded(write_video(tmp_path / "event.mp4", frames())).times
    assert ((times >= start) & (times < start + 2)).any()
    assert len(times) <= 3


def test_every_slide_of_a_slide_show_is_encoded(tmp_path):
    starts, names = [0, 5, 35, 38], ["red", "green", "blue", "yellow"]
    frames = [(Fraction(start), flat(name)) for start, name in zip(starts, names, strict=True)]
    features = encoded(write_video(tmp_path / "slides.mkv", frames, rate=1))
    assert colours(features) == names
    assert features.edges[:-1].tolist() == starts


def test_moving_footage_is_encoded_every_few_seconds(tmp_path):
    features = encoded(write_video(tmp_path / "moving.mp4", restless(40)))
    gaps = np.diff(features.times)[:-1]  # the last frame is not made to wait
    assert 1.85 <= gaps.min() <= gaps.max() <= 4.05
    assert ((features.edges[:-1] <= features.times) & (features.times < features.edges[1:])).all()


def test_a_video_of_one_frame_has_one_clip(tmp_path):
    features = encoded(write_video(tmp_path / "one.mp4", shots(("blue", 0.1))))
    assert colours(features) == ["blue"]
    assert features.edges.tolist() == pytest.approx([0, 0.1])
