"""Reading a single image, from an image file or a video."""

import io
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from vidspan.core.errors import VideoError, VidspanError, excerpt, reason
from vidspan.core.files import check_file
from vidspan.core.limits import MAX_FRAME_PIXELS
from vidspan.media.container import probe_duration
from vidspan.media.frames import FrameReader
from vidspan.media.images import WHOLE_FRAME, ImageSpec, Pixels, Region

# Pillow knows many more, some of which it hands to other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "HEIF")
_BAND_PIXELS = 2**20


def read_image(source: Path | bytes, spec: ImageSpec) -> Pixels:
    """Reads an image as RGB, upright and with transparency on white."""
    import pi_heif  # only here, as a search by words would wait for it

    pi_heif.register_heif_opener()
    name = "The image" if isinstance(source, bytes) else source
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    if isinstance(source, Path):
        check_file(source)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # about its size, which is checked here
            image = Image.open(file, "r", _FORMATS)
        with image:
            image.draft("RGB", (4 * spec.width, 4 * spec.height))  # decodes a JPEG smaller
            if image.width * image.height > MAX_FRAME_PIXELS:
                raise ValueError(f"it has over {MAX_FRAME_PIXELS // 10**6} megapixels")
            upright = ImageOps.exif_transpose(_reduced(image, 4 * max(spec.width, spec.height)))
    except Exception as error:  # Pillow's decoders raise all kinds
        cause = "not an image" if isinstance(error, UnidentifiedImageError) else reason(error)
        raise VidspanError(f"{name}: cannot be read ({cause}). {_remedy(source)}.") from error
    size, bilinear = (spec.width, spec.height), Image.Resampling.BILINEAR
    return np.array(
        ImageOps.fit(upright, size, bilinear) if spec.crop else upright.resize(size, bilinear)
    )


def read_frame(
    video: Path,
    time: float,
    spec: ImageSpec,
    duration: float | None = None,
    region: Callable[[float], Region] = lambda aspect: WHOLE_FRAME,
) -> Pixels:
    """Reads a region of the frame at `time`. `duration` is as in `FrameReader.frames_from`."""
    reader = FrameReader(video)
    for frame in reader.frames_from(time, duration):
        return frame.image(spec, region(frame.aspect))
    raise VidspanError(
        f"{video}: there is no frame at {time:g} s, as it lasts {reader.duration:g} s. "
        "Give an earlier time."
    )


def as_image_file(image: object) -> bytes:
    """The content of a file that holds a PIL image as it is."""
    if not isinstance(image, Image.Image):
        raise VidspanError(f"The image is {excerpt(image)}. Give a file's path, or a PIL image.")
    ImageOps.exif_transpose(image).save(file := io.BytesIO(), "TIFF")  # which has every mode
    return file.getvalue()


def as_jpeg(pixels: Pixels) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def _reduced(image: Image.Image, side: int) -> Image.Image:
    """Shrinks an image to no less than `side`, a band at a time, as each step copies its input."""
    image.load()  # which turns a TIFF upright
    factor = max(min(image.size) // side, 1)
    reduced = Image.new("RGB", (-(-image.width // factor), -(-image.height // factor)))
    rows = factor * max(_BAND_PIXELS // (factor * image.width), 1)
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        reduced.paste(_opaque(band).reduce(factor), (0, top // factor))
    tag = ExifTags.Base.Orientation
    reduced.getexif()[tag] = image.getexif().get(tag, 1)
    return reduced


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16 bits of grey, which Pillow would clip
        image = Image.fromarray((np.asarray(image) // 257).clip(0, 255).astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def _remedy(source: Path | bytes) -> str:
    with suppress(VideoError):
        if isinstance(source, Path) and probe_duration(source):
            return "To search with a frame of this video, give its time with --at"
    return "Save it as JPEG or PNG"
