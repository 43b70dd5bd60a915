"""Reads the questions and their videos. `benchmarks/questions/README.md` describes the files."""

import json
from pathlib import Path
from typing import Any, NamedTuple

FOLDER = Path(__file__).parents[1] / "questions"
SPLITS = ("development", "test")


class Source(NamedTuple):
    repository: str  # on GitHub
    commit: str
    path: str
    sha256: str
    frame_rate: float | None = None  # if the path is a folder of frames


class Video(NamedTuple):
    name: str
    genre: str
    scene: str
    split: str
    may_fit: bool  # False if its terms allow only evaluation
    duration: float
    origin: str
    source: Source


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def read_videos() -> dict[str, Video]:
    records = read_lines(FOLDER / "videos.jsonl")
    return {r["name"]: Video(**r | {"source": Source(**r["source"])}) for r in records}


def read_questions() -> list[dict[str, Any]]:
    return [record for split in SPLITS for record in read_lines(FOLDER / f"{split}.jsonl")]
