"""One picture, from a picture file or from a video."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from vidspan.core.errors import VideoError, VidspanError, reason
from vidspan.core.files import check_file
from vidspan.core.limits import MAX_FRAME_PIXELS
from vidspan.media.container import probe_duration
from vidspan.media.frames import FrameReader
from vidspan.media.pictures import Framing, Pixels

# Pillow knows many more, some of which it hands to other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")


def read_picture(source: Path | bytes, framing: Framing) -> Pixels:
    """As a viewer shows it: upright, and on white where it is transparent."""
    name = "The picture" if isinstance(source, bytes) else source
    if isinstance(source, Path):
        check_file(source)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # of its size, which is checked here
            image = Image.open(
                io.BytesIO(source) if isinstance(source, bytes) else source, "r", _FORMATS
            )
        with image:
            image.draft("RGB", (4 * framing.width, 4 * framing.height))  # decodes a JPEG smaller
            if image.width * image.height > MAX_FRAME_PIXELS:
                raise ValueError(f"it has over {MAX_FRAME_PIXELS // 10**6} megapixels")
            upright = _opaque(ImageOps.exif_transpose(image))
    except Exception as error:  # Pillow's decoders raise all kinds
        cause = "not a picture" if isinstance(error, UnidentifiedImageError) else reason(error)
        raise VidspanError(f"{name}: cannot be read ({cause}). {_remedy(source)}.") from error
    size, bilinear = (framing.width, framing.height), Image.Resampling.BILINEAR
    return np.array(
        ImageOps.fit(upright, size, bilinear) if framing.crop else upright.resize(size, bilinear)
    )


def read_frame(video: Path, time: float, framing: Framing, duration: float | None = None) -> Pixels:
    """The one that is shown at that time. `duration` is as in `FrameReader.showing_from`."""
    reader = FrameReader(video)
    for frame in reader.showing_from(time, duration):
        return frame.picture(framing)
    raise VidspanError(
        f"{video}: there is no frame at {time:g} s, as it lasts {reader.duration:g} s. "
        "Give an earlier time."
    )


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16 bits of grey, which Pillow would clip
        image = Image.fromarray((np.asarray(image) // 257).clip(0, 255).astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def _remedy(source: Path | bytes) -> str:
    try:
        if isinstance(source, Path) and probe_duration(source):
            return "To search with a frame of this video, give its time with --at"
    except VideoError:
        pass
    return "Save it as JPEG or PNG"
