"""Gets the videos of the questions from their public repositories, and checks their digests.

    python -m benchmarks.data.questions CLONES VIDEOS

CLONES keeps a clone of each repository, as OWNER/NAME. Where the source is a folder of frames, the
digest is of the frames' bytes in the order of their names, and they are encoded as H.264.
"""

import argparse
import hashlib
import io
import subprocess
import sys
import tarfile
from fractions import Fraction
from pathlib import Path

import av
from PIL import Image

from benchmarks.common.questions import Source, read_videos

_PICTURES = (".jpg", ".jpeg", ".png")


def files_of(source: Source, clones: Path) -> list[bytes]:
    """The source's one file, or its frames in order."""
    clone = clones / source.repository
    if not clone.exists():
        address = f"https://github.com/{source.repository}"
        subprocess.run(["git", "clone", "--bare", "--filter=blob:none", address, clone], check=True)
    name = f"{source.commit}:{source.path}"
    if source.frame_rate is None:
        return [subprocess.check_output(["git", "-C", clone, "cat-file", "blob", name])]
    archive = subprocess.check_output(["git", "-C", clone, "archive", name])
    with tarfile.open(fileobj=io.BytesIO(archive)) as folder:
        frames = [name for name in folder.getnames() if name.lower().endswith(_PICTURES)]
        # Shorter names first, as not every source pads its numbers.
        frames.sort(key=lambda name: (len(name), name))
        return [folder.extractfile(name).read() for name in frames]


def encode(frames: list[bytes], frame_rate: float, out: Path) -> None:
    with av.open(out, "w") as container:
        rate = Fraction(frame_rate).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"crf": "20", "preset": "veryfast"})
        stream.width, stream.height = Image.open(io.BytesIO(frames[0])).size
        for content in frames:
            frame = av.VideoFrame.from_image(Image.open(io.BytesIO(content)))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("videos", type=Path)
    arguments = parser.parse_args()
    arguments.videos.mkdir(parents=True, exist_ok=True)
    for video in read_videos().values():
        source = video.source
        files = files_of(source, arguments.clones)
        if hashlib.sha256(b"".join(files)).hexdigest() != source.sha256:
            sys.exit(f"{source.repository}: {source.path} is not what was labelled.")
        if source.frame_rate is None:
            (arguments.videos / (video.name + Path(source.path).suffix)).write_bytes(files[0])
        else:
            encode(files, source.frame_rate, arguments.videos / f"{video.name}.mp4")


if __name__ == "__main__":
    main()
