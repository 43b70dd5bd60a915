"""What the tests expect of searches, and how they read what vidspan gives."""

import io
from pathlib import Path

import av
import pytest

RED, GREEN = "a red screen", "a green screen"

# The best moment of red.mp4 for RED, as d05915d gave it with each stored run: start and end.
DEMAFORMER_ANSWER = pytest.approx((0.554, 12), abs=0.02)
MSDETR_ANSWER = pytest.approx((9.953, 17.951), abs=0.02)


def fields(moment):
    """Of a `Moment`, or of one in the JSON of a command or of the server."""
    if not isinstance(moment, dict):
        return moment.video, moment.start, moment.end
    if isinstance(video := moment["video"], dict):
        video = video.get("name") or video["title"]  # labels and selects have the latter
    return video, moment["start"], moment["end"]


def answer(moment):
    return fields(moment)[1:]


def place(moment):
    """The file's name, and the ends to the nearest second."""
    video, start, end = fields(moment)
    return Path(video).name, round(start), round(end)


def places(moments):
    return list(map(place, moments))


def has(record, **expected):
    """Later versions may add keys."""
    assert {key: record[key] for key in expected} == expected


def colours(video):
    """A letter for each second of a file, or of its bytes: r, g, b, or - for grey."""
    with av.open(io.BytesIO(video) if isinstance(video, bytes) else str(video)) as container:
        means = [
            frame.to_ndarray(format="rgb24").mean((0, 1)) for frame in container.decode(video=0)
        ]
    return "".join(map(colour, means[5::10]))


def colour(pixel):
    return "-" if max(pixel) - min(pixel) < 60 else "rgb"[list(pixel).index(max(pixel))]
