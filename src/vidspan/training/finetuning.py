"""Cross-validates a fine-tuned network, and puts it to work within the default model."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from vidspan.core.progress import Progress
from vidspan.metrics.scoring import Scores, score
from vidspan.models.auto.tuned import save_tuned, within_default
from vidspan.models.checkpoints.checkpoint import Checkpoint, load_checkpoint
from vidspan.models.checkpoints.config import CONFIG
from vidspan.models.grounder import Grounder
from vidspan.models.loading import default_for
from vidspan.training import run_folder
from vidspan.training.data.base import TrainingData, keeps_default
from vidspan.training.data.raw_video import VideoData
from vidspan.training.loop.fit import fit
from vidspan.training.recipe import Recipe
from vidspan.training.reporting.calibration import calibrated
from vidspan.training.reporting.comparison import NOT_COMPARED, against_default
from vidspan.training.reporting.predictions import predict
from vidspan.training.settings import FootageSettings

_FOLDS = "folds"  # a folder within the run's, while it lasts
_TRUSTS = (0.0, 3.0, 10.0)  # see `Scorer.trust`
_UNUSED = "What it learnt is not used: the model is the default, with your labels as verdicts."

_HeldOut = list[tuple[Checkpoint, TrainingData]]  # each network, with data that it has not seen
_AsModel = Callable[[Checkpoint], Grounder]


def finish(recipe: Recipe, data: VideoData, folder: Path, progress: Progress) -> dict[str, Any]:
    """Returns how the run's model compares with the default. Only the first process writes."""
    folds = [(fold, folder / _FOLDS / str(number)) for number, fold in enumerate(data.folds)]
    quiet = recipe.train.model_copy(update={"pictures": 0, "score_every": recipe.train.epochs})
    for fold, own_folder in progress.each("Cross-validating", folds):
        if not (own_folder / CONFIG).exists():
            fit(replace(recipe, train=quiet), fold, own_folder, "", progress)
    if not run_folder.is_first_process():
        return {}
    held_out: _HeldOut = [(load_checkpoint(own_folder), fold) for fold, own_folder in folds]
    if "validation" in data.splits:
        held_out = [(load_checkpoint(folder), data)]

    if keeps_default(recipe.train, data):
        assert isinstance(recipe.data, FootageSettings)
        validates = recipe.data.folds or recipe.data.hold_out  # or else the user waived the check
        trust, comparison = _choose_trust(held_out, data) if validates else (0.0, NOT_COMPARED)
        save_tuned(folder, trust, [label for label in data.labels if label.content])
    else:
        (comparison,) = _compare(held_out, data, [lambda network: network])
        if folds:
            calibrated(load_checkpoint(folder), held_out).save(folder)
    shutil.rmtree(folder / _FOLDS, ignore_errors=True)
    return comparison


def _choose_trust(held_out: _HeldOut, data: VideoData) -> tuple[float | None, dict[str, Any]]:
    """Returns the trust that gains most, or None if no gain is beyond chance.

    A tie is not enough: a network that ties on a few labels can be worse on other sentences.
    """
    models = [partial(within_default, trust=trust) for trust in _TRUSTS]
    comparisons = dict(zip(_TRUSTS, _compare(held_out, data, models), strict=True))
    better = [trust for trust, one in comparisons.items() if one["verdict"] == "better"]
    chosen = max(better or _TRUSTS, key=lambda trust: comparisons[trust].get("gain", 0))
    comparison = comparisons[chosen]
    if better:
        return chosen, comparison
    return None, comparison | {"advice": f"{comparison['advice']} {_UNUSED}"}


def _compare(
    held_out: _HeldOut, data: VideoData, models: Sequence[_AsModel]
) -> list[dict[str, Any]]:
    """Compares each way of making a model from a network with the default."""
    if not held_out:
        return [NOT_COMPARED] * len(models)
    name, default = default_for(data.encoders.image)

    def scores(model_of: _AsModel) -> Scores:
        examples, predictions = [], []
        for network, fold in held_out:
            examples += fold.splits["validation"]
            predictions += predict(model_of(network), fold, fold.splits["validation"])
        return score(predictions, examples)

    baseline = scores(lambda _: default)
    return [against_default(scores(model_of), baseline, name) for model_of in models]
