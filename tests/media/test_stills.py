import numpy as np
import pytest
from PIL import Image

from support.videos import colour_of, flat, frame_number, numbered, write_video
from vidspan import VidspanError
from vidspan.media import stills
from vidspan.media.images import ImageSpec
from vidspan.media.stills import read_frame, read_image

HALVES = Image.fromarray(np.hstack([flat("red"), flat("blue")]))


def sides(path):
    image = read_image(path, ImageSpec(8, 8))
    return colour_of(image[:, :2]), colour_of(image[:, -2:])


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        ("jpg", "RGB"),
        ("jpg", "CMYK"),
        ("png", "RGBA"),
        ("png", "P"),
        ("gif", "P"),
        ("webp", "RGB"),
        ("tif", "RGB"),
        ("bmp", "RGB"),
    ],
)
def test_images_in_common_formats(tmp_path, suffix, mode):
    HALVES.convert(mode).save(path := tmp_path / f"a.{suffix}")
    assert sides(path) == sides(path.read_bytes()) == ("red", "blue")


def test_a_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[274] = 6  # to be turned clockwise
    HALVES.rotate(90, expand=True).save(tmp_path / "a.jpg", exif=exif)
    assert sides(tmp_path / "a.jpg") == ("red", "blue")


def test_transparency_is_white_and_16_bits_are_scaled(tmp_path):
    Image.new("RGBA", (9, 9)).save(tmp_path / "clear.png")
    Image.fromarray(np.full((9, 9), 128 * 257, np.uint16)).save(tmp_path / "deep.png")
    levels = [read_image(tmp_path / f"{n}.png", ImageSpec(4, 4)).mean() for n in ("clear", "deep")]
    assert levels == [255, 128]


def test_a_cut_or_huge_image_is_refused(tmp_path, monkeypatch):
    HALVES.save(path := tmp_path / "a.png")
    with pytest.raises(VidspanError, match="truncated"):
        sides(path.read_bytes()[:100])
    monkeypatch.setattr(stills, "MAX_FRAME_PIXELS", 1000)
    with pytest.raises(VidspanError, match="megapixels"):
        sides(path)


@pytest.mark.parametrize("duration", [None, 40])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_the_frame_is_the_one_that_a_player_shows(tmp_path, name, duration):
    path = write_video(tmp_path / name, numbered(400), options={"g": "70"})
    times = [0, 0.05, 6.99, 7, 7.1, 20.85, 39.95]
    frames = [read_frame(path, time, ImageSpec(96, 64), duration) for time in times]
    assert list(map(frame_number, frames)) == [0, 0, 69, 70, 71, 208, 399]


def test_joined_recordings_are_read_without_seeking(tmp_path, write):
    whole = write_video(tmp_path / "a.ts", numbered(100), options={"g": "10"}).read_bytes()
    assert frame_number(read_frame(write(whole * 2, "b.ts"), 13, ImageSpec(96, 64), 20)) == 30


def test_a_large_image_is_shrunk_in_bands_and_stays_upright(tmp_path):
    pixels = np.zeros((1501, 2003, 4), np.uint8)
    pixels[:750] = 200, 30, 30, 255
    (exif := Image.Exif())[0x0112] = 6  # the top is shown on the right
    Image.fromarray(pixels).save(tmp_path / "a.png", exif=exif, compress_level=1)
    image = read_image(tmp_path / "a.png", ImageSpec(16, 16))
    assert (image[:, :7] == 255).all()
    assert (image[:, 9:] == (200, 30, 30)).all()
