"""Which crops the region stream encodes, and how a library gains and loses it."""

import numpy as np
import pytest

import vidspan
from support.cameras import RATE, SMALL, camera
from support.colour_encoder import extractor_with
from support.videos import COLOURS, write_video
from vidspan import Library
from vidspan.streams.regions import motion


@pytest.fixture
def regions_of(tmp_path, colour_encoder, monkeypatch):
    def extract(frames):
        path = write_video(tmp_path / "camera.mp4", frames, rate=RATE)
        return extractor_with(colour_encoder, monkeypatch).video(path).regions

    return extract


def extent(regions, track):
    spans = regions.spans[regions.tracks == track]
    return [spans.min(), spans.max()]


def test_two_percent_of_the_frame_for_two_seconds_is_cropped(regions_of):
    regions = regions_of(camera(50, ("red", 21, 23, SMALL)))
    assert regions.shots.tolist() == [[0, 50]]
    assert extent(regions, 0) == pytest.approx([21, 23], abs=0.3)
    np.testing.assert_allclose(regions.boxes, [SMALL] * len(regions.boxes), atol=0.03)
    red, grey = (regions.embeddings[:, list(COLOURS).index(name)] for name in ("red", "grey"))
    assert (red > grey).all()


@pytest.mark.parametrize(
    "nuisance",
    [
        {"light": lambda time: 1 + 0.3 * np.sin(time / 8)},
        {"light": lambda time: 1.0 if time < 25 else 0.6},
        {"has_clock": True},
    ],
    ids=["drifting light", "a lamp goes off", "a clock"],
)
def test_light_noise_and_a_clock_cost_no_crops(regions_of, nuisance):
    regions = regions_of(camera(50, **nuisance))
    assert (regions.shots.tolist(), len(regions.spans)) == ([[0, 50]], 0)


def test_a_moving_camera_has_no_regions(regions_of):
    regions = regions_of(camera(50, ("red", 21, 23, SMALL), pan=2))
    assert (len(regions.shots), len(regions.spans)) == (0, 0)


def test_a_change_just_before_skipped_frames_keeps_its_time():
    frames = [image for _, image in camera(60, ("red", 21, 23, SMALL))]
    empty, red = (frames[n * RATE][::3, ::5][np.r_[:60, :4]] for n in (0, 22))
    watcher = motion.MotionWatcher(interval=0.25)
    for tenth in range(600):
        if not 211 < tenth < 220:
            watcher.watch(tenth / 10, red if 211 <= tenth < 230 else empty)
    watcher.finish(60)
    assert [(look.time, look.end) for look in watcher.looks if len(look.blobs)] == [(21.1, 23)]


def test_two_things_at_once_have_a_track_each(regions_of):
    regions = regions_of(
        camera(50, ("red", 20, 26, SMALL), ("blue", 22, 28, (0.1, 0.1, 0.25, 0.3)))
    )
    np.testing.assert_allclose(
        [extent(regions, 0), extent(regions, 1)], [[20, 26], [22, 28]], atol=0.3
    )


def test_a_track_and_its_shot_continue_across_windows(regions_of, monkeypatch):
    monkeypatch.setattr(motion, "_WINDOW_SECONDS", 50.0)
    regions = regions_of(camera(120, ("red", 47, 54, SMALL)))
    assert (regions.shots.tolist(), set(regions.tracks)) == ([[0, 120]], {0})
    assert extent(regions, 0) == pytest.approx([47, 54], abs=0.3)


@pytest.fixture
def indexed(tmp_path, colour_encoder, library):
    for name, colour in (("one", "red"), ("two", "blue")):
        write_video(
            tmp_path / f"{name}.mp4",
            camera(30, (colour, 10, 16, SMALL, (0.1, 0.5, 0.225, 0.667))),
            rate=RATE,
        )
    library.index(tmp_path)
    return tmp_path


def test_stored_videos_gain_the_same_regions_and_no_frame_is_encoded_again(
    indexed, home, colour_encoder, monkeypatch
):
    extractor = extractor_with(colour_encoder, monkeypatch)
    expected = extractor.video(indexed / "one.mp4").regions
    for file in home.rglob("regions-*.safetensors"):
        file.unlink()
    before, gained = colour_encoder.encoded, extractor.video(indexed / "one.mp4").regions
    assert colour_encoder.encoded - before == len(expected.spans) > 0
    np.testing.assert_array_equal(gained.spans, expected.spans)
    np.testing.assert_array_equal(gained.embeddings, expected.embeddings)


def test_a_video_whose_regions_are_damaged_is_still_searched(indexed, home):
    for file in home.rglob("regions-*.safetensors"):
        file.write_bytes(b"damaged")
    with pytest.warns(vidspan.VidspanWarning, match="small things in it may be missed"):
        found = Library(progress=False).search("red", min_score=0)
    assert {moment.region for moment in found} == {None}


def test_interrupted_crops_are_resumed(indexed, home, colour_encoder, monkeypatch):
    def stop(count):
        if count == before + 2:
            raise KeyboardInterrupt

    extractor, video = extractor_with(colour_encoder, monkeypatch), indexed / "one.mp4"
    crops, before = len(extractor.video(video).regions.spans), colour_encoder.encoded
    for file in home.rglob("regions-*.safetensors"):
        file.unlink()
    colour_encoder.on_image = stop
    with pytest.raises(KeyboardInterrupt):
        vidspan.find("red", video)
    colour_encoder.on_image = lambda _: None
    assert len(extractor.video(video).regions.spans) == crops
    assert colour_encoder.encoded - before == crops > 2
