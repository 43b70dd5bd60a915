"""Writes feature files for the training reels, with embeddings from before they were compressed.

    python -m benchmarks.data.reel_features VIDEOS EMBEDDINGS OUT

Frames are sampled from VIDEOS as usual. Each gets its second's row from the .npz file in
EMBEDDINGS, so it looks like ordinary footage, and no encoder runs. There are no crops.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.common.measuring import default_encoder
from vidspan.core.features import l2_normalise
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction import exported
from vidspan.streams.frames import encoding
from vidspan.streams.frames.stream import FrameStream, pack_frames
from vidspan.streams.spec import IndexOptions, StreamData


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("videos", "embeddings", "out"):
        parser.add_argument(name, type=Path)
    arguments, stream = parser.parse_args(), FrameStream(IndexOptions(Encoders.named()))
    for path in sorted(arguments.videos.glob("*.mp4")):
        with patch.object(encoding, "embed", return_value=np.ones(1)):
            video = encoding.encode_video(path, default_encoder(), stream.quality)
        rows = np.load(arguments.embeddings / f"{path.stem}.npz")["features"]
        # Row i shows the first frame from i + 0.5 s on. The nearest within the clip is taken.
        times = np.arange(len(rows)) + 0.6
        is_outside = (times < video.edges[:-1, None]) | (times >= video.edges[1:, None])
        nearest = (np.abs(times - video.times[:, None]) + 10 * is_outside).argmin(axis=1)
        frames = pack_frames(replace(video, embeddings=l2_normalise(rows[nearest])), stream.version)
        target = arguments.out / (path.stem + exported.SUFFIX)
        exported.write(target, frames, StreamData({}, stream.version), None)


if __name__ == "__main__":
    main()
