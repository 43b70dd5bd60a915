"""What the benchmarks of library search share."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

import distractors
from cases import overlap
from vidspan import Library, Moment
from vidspan.datasets.example import Example
from vidspan.encoders.vision_text.encoder import VisionTextEncoder
from vidspan.library.extraction.annotated import Case


def plant_reels(cases: Sequence[Case], folder: Path, home: Path) -> None:
    """Stores the reels' real features under the reels' names."""
    for name, video in {example.video: video for example, video, _ in cases}.items():
        distractors.plant(video, folder / f"{name}.mp4", home)


def plant_distractors(
    cases: Sequence[Case], sizes: Sequence[int], folder: Path, home: Path
) -> dict[int, list[Path]]:
    """Generates distractors. Returns, for each size in hours, the folders that add up to it."""
    hours, videos = 0.0, distractors.videos(distractors.clips_of(cases), max(sizes))
    for number, video in enumerate(videos):
        size = min(size for size in sizes if hours < size)
        distractors.plant(video, folder / f"up-to-{size}" / f"{number:05}.mp4", home)
        hours += video.duration / 3600
    return {size: [folder / f"up-to-{n}" for n in sizes if n <= size] for size in sizes}


def new_library(folder: Path) -> Library:
    for part in ("home", "videos"):
        shutil.rmtree(folder / part, ignore_errors=True)
    return Library(folder / "home")


@contextmanager
def with_queries_encoded(cases: Sequence[Case]) -> Iterator[None]:
    """Leaves the text encoder out of searches, and so out of their times."""
    known = {example.query: query for example, _, query in cases}
    with patch.object(
        VisionTextEncoder, "encode_queries", lambda _, texts: [known[text] for text in texts]
    ):
        yield


def is_correct(moment: Moment, example: Example) -> bool:
    span = np.array([moment.start, moment.end])
    return Path(moment.video).stem == example.video and overlap(span, example) >= 0.5


def correct_rank(moments: Sequence[Moment], example: Example) -> float:
    """The rank of the first correct moment, counted from 1."""
    return next((rank for rank, m in enumerate(moments, 1) if is_correct(m, example)), np.inf)
