"""Reading the clip ratings of QVHighlights, TVSum and YouTube Highlights."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vidspan.core.errors import BadValueError, VidspanError
from vidspan.core.spans import between, mean_over
from vidspan.core.text import read_text
from vidspan.core.times import clock_seconds
from vidspan.datasets import fields
from vidspan.datasets.example import CLIP_SECONDS, Example, Protocol, Ratings
from vidspan.datasets.fields import Record
from vidspan.datasets.text_files import at, json_values, numbered_lines

_ROWS = "a list with a list of ratings for each clip"


def qvhighlights_ratings(record: Record, duration: float | None) -> Ratings:
    """Reads QVHighlights' ratings. Clips outside every window are unlisted, and rated 0."""
    if duration is None:
        raise BadValueError('"duration" is missing, and "saliency_scores" needs it. Add it')
    scores = fields.numbers(record["saliency_scores"], '"saliency_scores"', (None, None), _ROWS)
    wanted = 'a clip\'s number for each row of "saliency_scores"'
    listed = fields.required(record, "relevant_clip_ids")
    clips = fields.numbers(listed, '"relevant_clip_ids"', (None,), wanted)
    values = np.zeros((max(int(duration / CLIP_SECONDS), 1), scores.shape[1]))
    if len(clips) != len(scores) or not set(clips.tolist()) <= set(range(len(values))):
        raise BadValueError(f'"relevant_clip_ids" must be {wanted}, from 0 to {len(values) - 1}')
    values[clips.astype(int)] = scores
    return Ratings(Protocol.QVHIGHLIGHTS, values)


def label_ratings(record: Record, key: str) -> Ratings:
    """Reads TVSum's ratings (several per clip) or YouTube Highlights' (one per clip)."""
    values = fields.numbers(record[key], f'"{key}"', (None, None), _ROWS)
    if not len(values):
        raise BadValueError(f'"{key}" is empty. It must be {_ROWS}')
    if values.shape[1] > 1:
        return Ratings(Protocol.TVSUM, values)
    return youtube_ratings(values[:, 0].tolist(), record.get("clip"), record.get("frames"))


def youtube_ratings(matches: Any, clips: Any, frame_count: Any = None) -> Ratings:
    """Reads YouTube Highlights' labels. Clips (in frames) overlap. A borderline 0 is a miss."""
    labels = fields.numbers(matches, "the list of matches", (None,), "a number for each clip")
    if not len(labels):
        raise BadValueError("the list of matches is empty. Give a number for each clip")
    values = (labels > 0).astype(np.float64)[:, None]
    if clips is None:
        return Ratings(Protocol.YOUTUBE, values, between(np.linspace(0, 1, len(values) + 1)))
    frames = fields.pairs(clips, "the list of clips")
    if len(frames) != len(values):
        raise BadValueError(f"{len(frames)} clips have {len(values)} labels. Give one for each")
    total = fields.positive(frame_count or frames.max(), "the number of frames")
    return Ratings(Protocol.YOUTUBE, values, np.clip(frames / total, 0, 1))


def read_youtube_folder(folder: Path) -> list[Example]:
    """Reads the original release, CATEGORY/VIDEO/match_label.json, or one category of it."""
    files = sorted([*folder.glob("*/match_label.json"), *folder.glob("*/*/match_label.json")])
    if not files:
        raise VidspanError(f"{folder}: this is a folder. Give an annotation file.")
    examples = []
    for path in files:
        with at(path):
            match next(json_values(path, read_text(path)), None):
                case (_, [clips, matches]):
                    ratings = youtube_ratings(matches, clips)
                case _:
                    raise BadValueError("expected a list of clips and then a list of matches")
        video, category = path.parent.name, path.absolute().parent.parent.name
        examples.append(Example(video, category, video, ratings=ratings, category=category))
    return examples


def read_tvsum_tsv(path: Path, text: str) -> list[Example]:
    """Reads the original release: a line per video and rater, with a rating per frame."""
    raters: dict[str, list[list[float]]] = {}
    examples = _tvsum_videos(path.with_name("ydata-tvsum50-info.tsv"))
    for location, line in numbered_lines(text):
        with at(path, location):
            video, *_, listed = line.split("\t")
            if video not in examples:
                raise BadValueError("this video is not in ydata-tvsum50-info.tsv. Add it there")
            frames = fields.numbers(listed.split(","), "the ratings", (None,), "numbers")
            duration = examples[video].duration or 0.0
            clips = examples[video].saliency_clips(duration)
            means = mean_over(clips, np.linspace(0, duration, len(frames) + 1), frames)
            # Ratings are per 2 s shot, so the mean is an integer but for a frame at either end.
            raters.setdefault(video, []).append(means.round().tolist())
    return [
        replace(examples[video], ratings=Ratings(Protocol.TVSUM, np.array(rows).T))
        for video, rows in raters.items()
    ]


def _tvsum_videos(path: Path) -> dict[str, Example]:
    if not path.exists():
        raise VidspanError(f"{path}: no such file. TVSum's ratings need it beside them for titles.")
    examples = {}
    for location, line in list(numbered_lines(read_text(path)))[1:]:
        with at(path, location):
            match line.split("\t"):
                case [category, video, title, _, length]:
                    duration = fields.duration(clock_seconds(length), "the length")
                    examples[video] = Example(video, title, video, duration, category=category)
                case _:
                    raise BadValueError("expected category, video_id, title, url and length")
    return examples
