import math

import pytest

from vidspan.search.lengths import with_lengths
from vidspan.streams.candidate import Candidate, Video

VIDEO = Video("film.mp4", "/film.mp4", "content", 100.0)


@pytest.mark.parametrize(
    ("moments", "lengths", "expected"),
    [
        ([(10, 12), (20, 28)], (5, math.inf), [(20, 28)]),
        ([(10, 12)], (6, math.inf), [(8, 14)]),
        ([(10, 14), (20, 28)], (6, math.inf), [(9, 15), (20, 28)]),
        ([(0, 2), (98, 100)], (10, math.inf), [(0, 10), (90, 100)]),
        ([(10, 12)], (200, math.inf), []),
        ([(10, 50)], (0, 4), [(38, 42)]),
        ([(10, 50), (60, 63)], (0, 4), [(60, 63)]),
        ([(10, 50), (60, 63)], (0, 30), [(20, 50), (60, 63)]),
    ],
    ids=[
        "a blip is left out",
        "unless there is nothing else",
        "what nearly fits is widened",
        "within the video",
        "no video is that long",
        "trimmed round its best frame",
        "what fits is preferred",
        "within the moment",
    ],
)
def test_moments_are_chosen_or_resized(moments, lengths, expected):
    found = [Candidate(VIDEO, a, b, 0.9, ("seen",), peak=a + 0.75 * (b - a)) for a, b in moments]
    assert [(moment.start, moment.end) for moment in with_lengths(found, lengths)] == expected
