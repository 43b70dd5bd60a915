"""Counts how many cutaways of one second each quality encodes a frame of.

    python -m benchmarks.accuracy.short_events VIDEOS

At each second of each video in turn, the sampler is shown a random frame of another video.
"""

import argparse
import copy
from itertools import pairwise
from pathlib import Path

import numpy as np

from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.core.quality import Quality
from vidspan.library.files.folders import files_in
from vidspan.media.frames import FrameReader
from vidspan.streams.frames.change import THUMBNAIL
from vidspan.streams.frames.sampling import Sampler


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    videos = [
        [(frame.time, frame.image(THUMBNAIL)) for frame in FrameReader(path)]
        for path in files_in(parser.parse_args().videos, VIDEO_SUFFIXES)
    ]
    for quality in Quality:
        generator, caught = np.random.default_rng(0), []
        for frames in videos:
            others = [image for other in videos if other is not frames for _, image in other]
            sampler = Sampler.starting_with(frames[0][1], frames[0][0])
            for (time, image), (next_time, _) in pairwise(frames):
                before = copy.copy(sampler)
                sampler.wants(quality, image, time, next_time)
                if sampler.looked_at == time:
                    cutaway = others[generator.integers(len(others))]
                    caught.append(before.wants(quality, cutaway, time, next_time))
        print(f"{quality:8} {np.mean(caught):.1%} of {len(caught)}")


if __name__ == "__main__":
    main()
