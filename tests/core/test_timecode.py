from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentimelineio import opentime

from vidspan.core.timecode import Timecode

NTSC = Fraction(30000, 1001)


@given(
    st.integers(0, 2_000_000),
    st.sampled_from([(NTSC, True), (2 * NTSC, True), (NTSC, False), (25, False)]),
)
def test_it_agrees_with_opentimelineio(frame, kind):
    rate, drops_frames = kind
    text = opentime.to_timecode(
        opentime.RationalTime(frame, float(rate)), float(rate), drops_frames
    )
    assert str(Timecode(frame, *kind)) == text
    assert Timecode.parse(text, rate).frame == frame


def test_the_minute_that_drops_two_labels():
    assert [str(Timecode(n, NTSC, True)) for n in (1799, 1800)] == ["00:00:59;29", "00:01:00;02"]


@pytest.mark.parametrize("text", ["", "1:00", "00:00:00:25", "00:61:00:00", "00:00:00;00"])
def test_what_is_no_timecode_at_25(text):
    assert Timecode.parse(text, Fraction(25)) is None
