"""Shows what a trained model relies on: scores it with other videos' features, or other queries.

    python -m benchmarks.accuracy.shuffled RUN [SETTING=VALUE ...]

RUN is the folder of a run on a benchmark's features. Its test split is scored.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidspan.core.progress import SILENT
from vidspan.metrics.answers import WINDOWS_SCORED
from vidspan.metrics.scoring import score
from vidspan.models.checkpoints.checkpoint import load_checkpoint
from vidspan.models.predictions import as_prediction
from vidspan.training import run_folder
from vidspan.training.data.benchmark import load_benchmark
from vidspan.training.recipe import load_recipe
from vidspan.training.reporting.predictions import headlines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("changes", nargs="*")
    given = parser.parse_args()
    recipe = load_recipe(str(given.run / run_folder.RECIPE), given.changes)
    data, model = load_benchmark(recipe.data, SILENT, 1), load_checkpoint(given.run)
    own = data.splits["test"]
    others = [own[index] for index in np.random.default_rng(0).permutation(len(own))]
    for name, of_videos, of_queries in (
        ("as labelled", own, own),
        ("another video", others, own),
        ("another query", own, others),
    ):
        predictions = []
        for example, of_video, of_query in zip(own, of_videos, of_queries, strict=True):
            video, true = data.features.video(of_video), data.features.video(example)
            stretched = replace(video, edges=video.edges * true.duration / video.duration)
            found = model.ground(stretched, data.features.query(of_query), WINDOWS_SCORED)
            predictions.append(as_prediction(example, stretched, found))
        print(name, {k: round(v, 1) for k, v in headlines(score(predictions, own)).items()})


if __name__ == "__main__":
    main()
