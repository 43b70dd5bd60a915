from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, ColorTrc

from support.videos import colour_of, flat, write_video
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec, Region

QUARTERS = np.vstack(
    [np.hstack([flat("red"), flat("green")]), np.hstack([flat("blue"), flat("grey")])]
)


def shown(path, image, image_spec=None, **settings):
    write_video(path, [(Fraction(n, 10), image) for n in range(3)], **settings)
    return next(iter(FrameReader(path))).image(image_spec or ImageSpec(48, 32))


def corners(image):
    return [colour_of(image[y, x]) for y in (2, -3) for x in (2, -3)]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_rotation_and_mirroring_are_applied(tmp_path, degrees, mirrored):
    def prepare(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    image = shown(tmp_path / "phone.mov", QUARTERS, prepare=prepare)
    upright = np.rot90(QUARTERS, degrees // 90)  # anticlockwise, as the container counts
    assert image.shape == (32, 48, 3)
    assert corners(image) == corners(upright[:, ::-1] if mirrored else upright)


@pytest.mark.parametrize("degrees", [0, 90])
def test_a_crop_allows_for_pixels_that_are_not_square(tmp_path, degrees):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(degrees)

    stored = flat("blue", (64, 64))  # shown twice as wide, so the red band is a square
    stored[:, 16:48] = flat("red", (32, 64))
    cropped = shown(tmp_path / "a.mp4", stored, ImageSpec(32, 32, crop=True), prepare=prepare)
    assert corners(cropped) == ["red"] * 4
    assert corners(shown(tmp_path / "b.mp4", stored, prepare=prepare)) == ["blue"] * 4


@pytest.mark.parametrize("crop", [False, True])
@pytest.mark.parametrize("degrees", [0, 90])
def test_a_region_is_of_the_upright_frame(tmp_path, degrees, crop):
    frames = [(Fraction(n, 10), QUARTERS) for n in range(3)]
    write_video(tmp_path / "a.mov", frames, prepare=lambda s: s.set_display_rotation(degrees))
    frame, spec = next(iter(FrameReader(tmp_path / "a.mov"))), ImageSpec(32, 32, crop)
    quarters = [frame.image(spec, Region(x, y, 0.5, 0.5)) for y in (0, 0.5) for x in (0, 0.5)]
    assert {quarter.shape for quarter in quarters} == {(32, 32, 3)}
    expected = corners(np.rot90(QUARTERS, degrees // 90))
    assert list(map(corners, quarters)) == [[colour] * 4 for colour in expected]


def test_interlaced_fields_leave_no_comb(tmp_path):
    combed = flat((20, 20, 20), (128, 128))
    combed[::2] = 235
    options = {"flags": "+ildct+ilme", "crf": "1"}
    image = shown(tmp_path / "a.mp4", combed, options=options)
    assert np.ptp(image) < 10


def test_the_colour_matrix_and_range_are_those_that_the_file_states(tmp_path):
    def prepare(stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = 1, 2  # BT.709, full

    frame = av.VideoFrame.from_ndarray(flat("green"), "rgb24")
    frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="JPEG")
    image = shown(tmp_path / "a.mp4", frame, prepare=prepare)
    assert image[9, 9].tolist() == pytest.approx([30, 200, 30], abs=4)


def perceptual_quantiser(light):
    """ITU-R BT.2100, with white at 203 nits."""
    power = (light * 203 / 10000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hybrid_log_gamma(light):
    """ITU-R BT.2100, with white at 75% of the signal."""
    luminance = light @ [0.2627, 0.678, 0.0593]
    scene = 0.265 * light * luminance[..., None] ** (1 / 1.2 - 1)
    high = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), high)


@pytest.mark.parametrize(
    ("transfer", "curve"),
    [(ColorTrc.SMPTE2084, perceptual_quantiser), (ColorTrc.ARIB_STD_B67, hybrid_log_gamma)],
)
def test_hdr_is_not_washed_out(tmp_path, transfer, curve):
    def prepare(stream):
        context = stream.codec_context
        context.color_trc, context.color_primaries = transfer, ColorPrimaries.BT2020
        context.colorspace = 9  # BT.2020

    to_bt2020 = np.array([[0.627, 0.329, 0.043], [0.069, 0.92, 0.011], [0.016, 0.088, 0.896]])
    signal = curve((QUARTERS / 255) ** 2.4 @ to_bt2020.T)
    frame = av.VideoFrame.from_ndarray((signal * 65535).astype(np.uint16), "rgb48le")
    frame = frame.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range="MPEG")
    image = shown(tmp_path / "a.mp4", frame, codec="libx265", pixels="yuv420p10le", prepare=prepare)

    def error(image):
        in_corners = ([2, 2, -3, -3], [2, -3, 2, -3])
        return np.abs(image[in_corners] - QUARTERS[in_corners].astype(int)).mean()

    assert error(signal * 255) > 20  # as it would be if the signal were taken for ordinary RGB
    assert error(image) < 12
