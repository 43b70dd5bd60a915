"""Encoding every second finds any event that lasts a second. The default must find it too."""

from fractions import Fraction
from itertools import islice

import av
import numpy as np
import pytest

from benchmarks.common.measuring import sample_clip
from support.colour_encoder import ColourEncoder
from support.videos import COLOURS, flat, write_video
from vidspan.core.quality import Quality
from vidspan.streams.frames.encoding import encode_video

RATE, SIZE = 30, (640, 480)  # large enough for frame skipping
# They start at every fifth of a second between keyframes that are 2 s apart.
STARTS = 0.1 + 4.2 * np.arange(10)
SECONDS = 42


def event_at(time):
    return ((time + 1e-6 >= STARTS) & (time + 1e-6 < STARTS + 1)).any()


def encoded(folder, images, key_seconds):
    frames = ((Fraction(count, RATE), image) for count, image in enumerate(images))
    options = {"preset": "superfast", "x264-params": f"keyint={key_seconds * RATE}:scenecut=0"}
    video = write_video(folder / "events.mp4", frames, rate=RATE, options=options)
    return encode_video(video, ColourEncoder(), Quality.BALANCED)


def assert_each_is_a_clip(features, tolerance):
    for start in STARTS:
        (inside,) = np.nonzero((start <= features.times) & (features.times < start + 1))
        assert len(inside), f"the event at {start:.1f} s was missed"
        if start > 1:
            ends = features.edges[[inside[0], inside[-1] + 1]]
            assert ends == pytest.approx([start, start + 1], abs=tolerance)


@pytest.mark.parametrize("key_seconds", [1, 2, 10])
def test_a_second_in_a_small_part_of_a_static_shot(tmp_path, key_seconds):
    empty, visited = (flat("grey", SIZE) for _ in range(2))
    visited[200:260, 400:460] = COLOURS["red"]  # 1.2% of the frame
    # Converted once, and not for each frame.
    empty, visited = (
        av.VideoFrame.from_ndarray(i).reformat(format="yuv420p") for i in (empty, visited)
    )
    images = (visited if event_at(n / RATE) else empty for n in range(SECONDS * RATE))
    features = encoded(tmp_path, images, key_seconds)
    assert_each_is_a_clip(features, tolerance=0.11)
    assert len(features.times) <= 2 * len(STARTS) + 2


def test_a_second_of_another_scene_in_real_moving_footage(tmp_path):
    def frames_of(name):
        with av.open(sample_clip(name)) as source:
            frames = islice(source.decode(video=0), 120)
            planes = [frame.reformat(*SIZE, "yuv420p").to_ndarray() for frame in frames]
        return [av.VideoFrame.from_ndarray(plane, "yuv420p") for plane in planes]

    man, rabbit = frames_of("carphone_pristine.mp4"), frames_of("bigbuckbunny.mp4")
    images = (
        (rabbit if event_at(n / RATE) else man)[abs(n % 238 - 119)]  # to and fro, with no cut
        for n in range(SECONDS * RATE)
    )
    assert_each_is_a_clip(encoded(tmp_path, images, 2), tolerance=0.11)
