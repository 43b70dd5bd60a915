"""Each thing at a still camera is one track."""

import numpy as np
import pytest

from support.cameras import PERSON, RATE, camera, walking
from support.colour_encoder import extractor_with
from support.videos import COLOURS, restless, write_video
from vidspan.core.tracks import Kind


@pytest.fixture
def tracks_of(tmp_path, colour_encoder, detector, monkeypatch):
    """Red and green things are people, and blue ones vehicles. Returns each track's facts."""
    kinds = {"red": Kind.PERSON, "green": Kind.PERSON, "blue": Kind.VEHICLE}
    detector.kinds = {COLOURS[name]: kind for name, kind in kinds.items()}

    def extract(frames):
        if not (path := tmp_path / "camera.mp4").exists():
            write_video(path, frames, rate=RATE)
        regions = extractor_with(colour_encoder, monkeypatch).video(path).regions
        kind = dict(zip(regions.tracks.tolist(), regions.kinds.tolist(), strict=True))
        return [
            (Kind(kind[number]), pytest.approx(extent, abs=0.7), regions.ways[number])
            for number, extent in sorted(regions.extents.items())
        ]

    return extract


def test_walkers_who_cross_keep_their_tracks(tracks_of):
    first, second = tracks_of(camera(24, walking("red", 4, 16), walking("green", 6, 18, "left")))
    assert [first[:2], second[:2]] == [(Kind.PERSON, (4, 16)), (Kind.PERSON, (6, 18))]
    assert first[2].boxes[[0, -1], 0] == pytest.approx([0, 0.9], abs=0.1)
    assert second[2].boxes[[0, -1], 0] == pytest.approx([0.9, 0], abs=0.1)


def test_a_walker_who_returns_has_two(tracks_of):
    tracks = tracks_of(camera(30, walking("red", 2, 10), walking("red", 18, 26, "left")))
    assert [extent for _, extent, _ in tracks] == [(2, 10), (18, 26)]


def test_what_stands_still_keeps_its_track_and_costs_one_look(tracks_of, detector, colour_encoder):
    ((kind, extent, _),) = tracks_of(camera(90, ("blue", 0, 90, PERSON)))
    assert (kind, extent, detector.looks) == (Kind.VEHICLE, (0, 90), 1)
    assert colour_encoder.encoded == 2  # a frame and a crop


def test_what_the_detector_cannot_name_is_found_by_its_movement(tracks_of):
    tracks = tracks_of(camera(24, walking("yellow", 4, 12), walking("red", 14, 22)))
    assert [track[:2] for track in tracks] == [(Kind.OTHER, (4, 12)), (Kind.PERSON, (14, 22))]


def test_the_place_where_someone_will_stand_is_no_track(tracks_of):
    start = (0.0, 0.3, 0.1, 0.8)
    frames = camera(12, ("red", 2.6, 3.6, start, PERSON), ("red", 3.6, 12, PERSON))
    assert [track[:2] for track in tracks_of(frames)] == [(Kind.PERSON, (2.6, 12))]


def test_a_track_outlasts_a_switch_to_infrared(tracks_of):
    def tinted_and_then_grey():
        for time, image in camera(30, walking((250, 250, 250), 8, 22)):
            night = (0.6 * image.mean(axis=-1, keepdims=True)).repeat(3, axis=-1)
            yield time, (image * [1, 0.9, 0.75] if time < 15 else night).astype(np.uint8)

    assert [extent for _, extent, _ in tracks_of(tinted_and_then_grey())] == [(8, 22)]


@pytest.mark.parametrize("frames", [lambda: restless(30, RATE), lambda: camera(30, pan=2)])
def test_edited_and_moving_footage_never_reaches_the_detector(tracks_of, detector, frames):
    assert (tracks_of(frames()), detector.looks) == ([], 0)


def test_interrupted_tracking_is_resumed(tracks_of, detector):
    def stop(count):
        if count == 12:
            raise KeyboardInterrupt

    detector.on_look = stop
    with pytest.raises(KeyboardInterrupt):
        tracks_of(camera(20, walking("red", 4, 16)))
    detector.on_look, detector.looks = lambda _: None, 0
    assert [extent for _, extent, _ in tracks_of(camera(20, walking("red", 4, 16)))] == [(4, 16)]
    assert detector.looks < 20  # of about 26
