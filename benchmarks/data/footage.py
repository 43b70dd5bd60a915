"""Generates the videos whose decoding is costly, for `speed/encoding.py`.

    python -m benchmarks.data.footage REELS OUT

OUT gets three folders. `1080p-2s` and `1080p-10s` hold the first two videos of REELS, blended up to
30 frames a second, with grain. `camera` holds ten minutes of a fixed street scene with sensor noise
and a running clock, in a small part of which a rabbit is seen once, and `camera.jsonl` says when.
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np
from PIL import ImageDraw

from benchmarks.common.measuring import sample_clip
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.library.files.folders import files_in

_RATE = 30
_CAMERA_SECONDS = 600
_EVENT = (251.3, 253.3)
_EVENT_BOX = (600, 280, 760, 400)  # 4.7% of the frame


def filtered(frames: Iterable[av.VideoFrame], *steps: str) -> Iterator[av.VideoFrame]:
    """Applies FFmpeg filters, each written as `name=arguments`."""
    graph = None
    for frame in frames:
        if graph is None:
            graph = av.filter.Graph()
            source = graph.add_buffer(
                None, frame.width, frame.height, frame.format, time_base=frame.time_base
            )
            filters = [graph.add(*step.split("=", 1)) for step in (*steps, "buffersink")]
            graph.link_nodes(source, *filters).configure()
        graph.push(frame)
        try:
            while True:
                yield graph.pull()
        except av.BlockingIOError:
            continue


def write(frames: Iterable[av.VideoFrame], targets: dict[Path, str]) -> None:
    """Encodes each target with its x264 settings. Keyframes are evenly spaced, ignoring cuts."""
    with ExitStack() as stack:
        streams = []
        for count, frame in enumerate(frames):
            for path, settings in () if streams else targets.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                options = {"preset": "superfast", "x264-params": f"scenecut=0:{settings}"}
                stream = stack.enter_context(av.open(path, "w")).add_stream(
                    "libx264", _RATE, options
                )
                stream.width, stream.height, stream.thread_type = frame.width, frame.height, "FRAME"
                streams.append(stream)
            frame.pts, frame.time_base, frame.pict_type = count, Fraction(1, _RATE), 0
            for stream in streams:
                stream.container.mux(stream.encode(frame))
        for stream in streams:
            stream.container.mux(stream.encode())


def join(videos: list[Path], target: Path) -> dict[str, float]:
    """Copies videos that are encoded alike into one. Returns the second at which each starts."""
    starts, end, stream = {}, 0, None
    with av.open(target, "w") as output:
        for video in videos:
            with av.open(video) as source:
                original = source.streams.video[0]
                stream = stream or output.add_stream_from_template(original)
                starts[video.stem] = float(end * original.time_base)
                for packet in filter(lambda packet: packet.size, source.demux(original)):
                    packet.pts, packet.dts = packet.pts + end, packet.dts + end
                    packet.stream = stream
                    output.mux(packet)
                end += original.duration
    return starts


def enlarge(reel: Path, out: Path) -> None:
    steps = (f"framerate={_RATE}", "scale=640:360", "noise=alls=4:allf=t", "scale=1920:1080")
    targets = {
        out / f"1080p-{seconds}s" / reel.name: f"keyint={seconds * _RATE}:bitrate=8000"
        for seconds in (2, 10)
    }
    with av.open(reel) as source:
        write(filtered(source.decode(video=0), *steps), targets)


def camera_frames() -> Iterator[av.VideoFrame]:
    left, top, right, bottom = _EVENT_BOX
    with av.open(sample_clip("bikes.mp4")) as source:
        street = next(islice(source.decode(video=0), 160, None)).to_image(width=854, height=480)
    with av.open(sample_clip("bigbuckbunny.mp4")) as source:
        rabbits = [
            frame.to_image().crop((100, 50, 900, 650)).resize((right - left, bottom - top))
            for frame in islice(source.decode(video=0), 60, None)
        ]
    for count in range(_CAMERA_SECONDS * _RATE):
        time, image = count / _RATE, street.copy()
        if _EVENT[0] <= time < _EVENT[1]:
            image.paste(rabbits[round((time - _EVENT[0]) * _RATE)], _EVENT_BOX)
        clock = f"CAM 1  14:{int(time) // 60:02}:{int(time) % 60:02}"
        ImageDraw.Draw(image).text((16, 12), clock, "white", font_size=22)
        frame = av.VideoFrame.from_ndarray(np.asarray(image), "rgb24")
        frame.pts, frame.time_base = count, Fraction(1, _RATE)
        yield frame


def camera(out: Path) -> None:
    frames = filtered(camera_frames(), "format=yuv420p", "noise=alls=5:allf=t")
    # As cameras record: no B-frames, so every frame is needed to decode the next.
    write(frames, {out / "camera" / "street.mp4": f"keyint={2 * _RATE}:bframes=0:bitrate=1000"})
    answer = {"query": "a cartoon rabbit", "vid": "street", "relevant_windows": [_EVENT]}
    (out / "camera.jsonl").write_text(json.dumps(answer) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reels", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    for reel in files_in(arguments.reels, VIDEO_SUFFIXES)[:2]:
        enlarge(reel, arguments.out)
    camera(arguments.out)


if __name__ == "__main__":
    main()
