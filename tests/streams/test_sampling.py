"""Which frames are encoded, and where their clips begin and end."""

from fractions import Fraction

import numpy as np
import pytest

from support.colour_encoder import ColourEncoder
from support.videos import COLOURS, flat, restless, shots, write_video
from vidspan.core.quality import DEFAULT_QUALITY, Quality
from vidspan.streams.frames.encoding import encode_video


def encoded(path, quality=DEFAULT_QUALITY):
    return encode_video(path, ColourEncoder(), quality)


def colours(features):
    return [list(COLOURS)[row.argmax()] for row in features.embeddings[:, : len(COLOURS)]]


def test_a_still_image_is_encoded_once(tmp_path):
    features = encoded(write_video(tmp_path / "still.mp4", shots(("red", 60))))
    assert colours(features) == ["red"]
    assert features.edges.tolist() == [0, 60]


def test_sensor_noise_is_not_change(tmp_path):
    generator = np.random.default_rng(0)
    frames = (
        (time, (image + generator.normal(0, 6, image.shape)).astype(np.uint8))
        for time, image in shots(("grey", 20), size=(320, 240))
    )
    assert len(encoded(write_video(tmp_path / "noisy.mp4", frames)).times) == 1


def test_clips_end_exactly_at_cuts(film):
    features = encoded(film)
    assert colours(features) == ["grey", "red", "green", "blue"]
    assert features.edges.tolist() == pytest.approx([0, 10, 16.3, 25, 31])


def test_the_change_signal_is_kept_and_peaks_at_cuts(film):
    change = encoded(film).change
    assert change.times[change.cut_strength > 0].tolist() == pytest.approx([10, 16.3, 25])


def test_a_running_clock_is_not_worth_many_frames(tmp_path):
    def frames():
        for time, image in shots(("grey", 100), size=(320, 240)):
            image[:10, :20] = 50 * (int(time) * 2 % 5)
            yield time, image

    assert 4 <= len(encoded(write_video(tmp_path / "clock.mp4", frames())).times) <= 10


@pytest.mark.parametrize("quality", Quality)
def test_every_slide_of_a_slide_show_is_encoded(tmp_path, quality):
    starts, names = [0, 5, 35, 38], ["red", "green", "blue", "yellow"]
    frames = [(Fraction(start), flat(name)) for start, name in zip(starts, names, strict=True)]
    features = encoded(write_video(tmp_path / "slides.mkv", frames, rate=1), quality)
    assert colours(features) == names
    assert features.edges[:-1].tolist() == starts


def test_each_quality_encodes_more_than_the_one_before(tmp_path):
    video = write_video(tmp_path / "moving.mp4", restless(60, seconds_between_cuts=25))
    fast, balanced, fine, best = each = [encoded(video, quality) for quality in Quality]
    assert len(fast.times) < len(balanced.times) < len(fine.times) / 3
    assert len(fine.times) <= len(best.times)
    assert [np.diff(f.times).max() for f in each] == pytest.approx([10, 6, 1, 1])
    for features in each:
        starts, ends = features.edges[:-1], features.edges[1:]
        assert ((starts <= features.times) & (features.times < ends)).all()


@pytest.mark.parametrize("rate", [1, 3, Fraction(24000, 1001), 25, Fraction(30000, 1001)])
def test_the_best_quality_encodes_every_second(tmp_path, rate):
    video = write_video(tmp_path / "still.mkv", shots(("red", 20), rate=rate), rate=rate)
    times = encoded(video, Quality.BEST).times
    assert len(times) == 20
    assert np.diff(times) == pytest.approx(1, abs=0.0021)


def test_a_video_of_one_frame_has_one_clip(tmp_path):
    features = encoded(write_video(tmp_path / "one.mp4", shots(("blue", 0.1))))
    assert colours(features) == ["blue"]
    assert features.edges.tolist() == pytest.approx([0, 0.1])
