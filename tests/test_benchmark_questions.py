"""The benchmark's files agree with each other, so that no figure is in-sample by accident."""

import json

from benchmarks.common.questions import FOLDER, read_videos
from vidspan.datasets.annotations.reader import read_annotations


def test_each_question_has_its_videos_split_and_scene_and_lies_within_it():
    videos = read_videos()
    for split in ("development", "test"):
        for example in read_annotations(FOLDER / f"{split}.jsonl"):
            video = videos[example.video]
            assert (video.split, video.scene) == (split, example.scene)
            assert example.windows.max(initial=0) <= video.duration + 0.05


def test_the_shipped_scorer_has_a_fold_for_each_scene_that_it_saw_and_saw_no_other():
    folds = json.loads((FOLDER / "folds" / "folds.json").read_text())["scenes"]
    for video in read_videos().values():
        assert (video.scene in folds) == (video.split == "development" and video.may_fit), video
