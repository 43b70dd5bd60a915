"""Generated videos whose right answers are known."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import wraps

import av
import numpy as np
import pysubs2
from PIL import Image, ImageDraw, ImageFont

COLOURS = {
    "red": (200, 30, 30),
    "green": (30, 200, 30),
    "blue": (30, 30, 200),
    "yellow": (200, 200, 30),
    "grey": (110, 110, 110),
}
SIZE = (96, 64)
RATE = 16000  # of audio
# With AVX-512, x264 otherwise encodes the same frames differently from one run to the next.
_CODEC_OPTIONS = {
    "libx264": {"x264opts": "cpu-independent=1"},
    "libx265": {"x265-params": "log-level=none"},
}


def flat(colour, size=SIZE):
    return np.full((size[1], size[0], 3), COLOURS.get(colour, colour), np.uint8)


def colour_of(image):
    mean = image.reshape(-1, 3).mean(axis=0)
    return min(COLOURS, key=lambda name: np.abs(mean - COLOURS[name]).sum())


def shots(*colours_and_seconds, rate=10, size=SIZE):
    """Frames, as (time, image), of flat shots one after another."""
    count = 0
    for colour, seconds in colours_and_seconds:
        for _ in range(round(seconds * rate)):
            yield Fraction(count) / rate, flat(colour, size)
            count += 1


def restless(seconds, rate=10, seconds_between_cuts=5.7):
    """Frames that keep changing, with a cut now and then."""
    generator = np.random.default_rng(0)
    for count in range(seconds * rate):
        if count % round(seconds_between_cuts * rate) == 0:
            scene = generator.integers(0, 256, (4, 6, 3), np.uint8).repeat(16, 0).repeat(16, 1)
        yield Fraction(count, rate), np.roll(scene, count // 3, axis=1)


def numbered(count, rate=10, times=None):
    """Frames that carry their own number, as twelve stripes. The top left corner is red."""
    for number in range(count):
        bits = (number >> np.arange(12) & 1).astype(np.uint8) * 255
        image = np.broadcast_to(bits.repeat(8)[None, :, None], (64, 96, 3)).copy()
        image[:16, :16] = COLOURS["red"]
        yield Fraction(number) / rate if times is None else times[number], image


def frame_number(image):
    """Of an upright one, at its own size."""
    assert colour_of(image[:12, :12]) == "red"
    return int((image[40:, 4::8].mean(axis=(0, 2)) > 128) @ 2 ** np.arange(12))


def slide(text, clock=""):
    """A white slide with a logo."""
    image, font = Image.new("RGB", (480, 270), "white"), ImageFont.load_default(20)
    for place, words in (((40, 100), text), ((380, 8), "ACME"), ((10, 240), clock)):
        ImageDraw.Draw(image).text(place, words, "black", font)
    return np.asarray(image)


def subtitles(path, *lines):
    """Each line is its start, its end and its text."""
    file = pysubs2.SSAFile()
    file.extend(pysubs2.SSAEvent(round(a * 1000), round(b * 1000), text) for a, b, text in lines)
    file.save(path)
    return path


def on_its_own_thread(write):
    """As root, SVT-AV1 gives the thread that opens it real-time scheduling, which its children
    inherit. A thread that ends with the file takes that away with it."""

    @wraps(write)
    def isolated(*arguments, **settings):
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(write, *arguments, **settings).result()

    return isolated


@on_its_own_thread
def write_video(
    path,
    frames,
    *,
    codec="libx264",
    pixels="yuv420p",
    rate=10,
    tick=None,
    offset=0,
    options=None,
    container=None,
    container_options=None,
    audio=None,
    before=None,
    prepare=None,
):
    """`audio` is the (start, end) of a silent track, or its start and samples at 16 kHz.

    `before(output)` adds streams ahead of the video and returns their packets. `prepare(stream)`
    sets what no argument does.
    """
    tick = tick or 1 / Fraction(rate)
    options = _CODEC_OPTIONS.get(codec, {}) | (options or {})
    with av.open(f"file:{path}", "w", container, options=container_options or {}) as output:
        packets = before(output) if before else []
        stream = output.add_stream(codec, rate=rate, options=options)
        stream.pix_fmt, stream.codec_context.time_base = pixels, tick
        quick = {"aac_coder": "fast"}
        track = output.add_stream("aac", RATE, quick, layout="mono") if audio else None
        for count, (time, image) in enumerate(frames):
            frame = image
            if isinstance(image, np.ndarray):
                frame = av.VideoFrame.from_ndarray(image, "rgb24")
            if count == 0:
                stream.width, stream.height = frame.width, frame.height
                if prepare:
                    prepare(stream)
                output.mux(packets)
            frame.pts, frame.time_base = round((time + offset) / tick), tick
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
        if audio:
            write_track(output, track, *audio)
    return path


def tone(seconds, hertz=440):
    return (0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)).astype("f")


def write_track(output, track, start, samples):
    if np.isscalar(samples):
        samples = np.zeros(round(RATE * (samples - start)), np.float32)
    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.sample_rate, frame.pts, frame.time_base = RATE, round(RATE * start), Fraction(1, RATE)
    output.mux(track.encode(frame) + track.encode())


def cover_art(output):
    stream = output.add_stream("mjpeg", rate=1)
    stream.width, stream.height, stream.pix_fmt = 320, 320, "yuvj420p"
    stream.disposition = av.stream.Disposition.attached_pic
    frame = av.VideoFrame.from_ndarray(flat("yellow", (320, 320)), "rgb24")
    return stream.encode(frame) + stream.encode()


def write_audio(path, codec, *, with_cover=False):
    with av.open(str(path), "w") as output:
        track = output.add_stream(codec, rate=RATE, layout="mono")
        if with_cover:
            output.mux(cover_art(output))
        write_track(output, track, 0, 1)
    return path


def tagged(path, tags, *colours):
    def before(output):
        output.metadata.update(tags)
        return []

    options = {"movflags": "use_metadata_tags"} if path.suffix == ".mp4" else {}
    frames = shots(*(colours or [("red", 20)]))
    return write_video(path, frames, before=before, container_options=options)
