"""Compares a recipe with its ablations on five folds of the training videos.

    python -m benchmarks.accuracy.folds RECIPE OUT [SETTING=VALUE ...] --vary ABLATION [--vary ...]

Each query is predicted once, by the model that was not trained on its video, and the folds are
scored as one set. Each fold has its own seed. Repeating the command skips finished runs.
"""

import argparse
from pathlib import Path

from vidspan.core.machine import reduce_page_faults
from vidspan.datasets.predictions import read_predictions
from vidspan.metrics.scoring import score
from vidspan.training import run_folder
from vidspan.training.data.splits import read_splits
from vidspan.training.recipe import load_recipe
from vidspan.training.reporting.comparison import table_rows
from vidspan.training.study import BASE, train

_FOLDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("out", type=Path)
    parser.add_argument("changes", nargs="*")
    parser.add_argument("--vary", action="append", required=True)
    given = parser.parse_args()
    reduce_page_faults()
    examples, predictions = [], {name: [] for name in (BASE, *given.vary)}
    for fold in range(_FOLDS):
        changes = [*given.changes, f"data.hold_out={_FOLDS}", f"data.fold={fold}"]
        changes += ["train.pictures=0", "train.score_every=1000"]
        out = given.out / f"fold-{fold}"
        train(given.recipe, changes, out, seeds=[fold], variations=given.vary, resume=True)
        examples += (held_out := read_splits(load_recipe(given.recipe, changes).data)["validation"])
        for name, found in predictions.items():
            path = run_folder.predictions(out / name / f"seed-{fold}", "validation", "last")
            found += read_predictions(path, held_out)
    scores = {name: [score(found, examples)] for name, found in predictions.items()}
    print(f"{len(examples)} queries")
    for name, row in table_rows(scores, BASE).items():
        print(name, row)


if __name__ == "__main__":
    main()
