"""Runs a ranker's recipe. The result is a copy of the model, with the ranker beside it."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vidspan.core.errors import VidspanError
from vidspan.core.files import write_versioned
from vidspan.core.progress import Progress
from vidspan.library.extraction import annotated
from vidspan.library.extraction.extractor import Extractor
from vidspan.models.checkpoints import config
from vidspan.models.loading import load_for_raw_video
from vidspan.models.ranker.checkpoint import save_ranker
from vidspan.models.ranker.ranker import Ranker
from vidspan.training import run_folder
from vidspan.training.data.base import is_present
from vidspan.training.data.footage import clip_windows, read_labels
from vidspan.training.ranker.libraries import labelled_moments
from vidspan.training.ranker.study import Study
from vidspan.training.ranker.trials import Trial
from vidspan.training.recipe import RankerRecipe


def run_ranker(recipe: RankerRecipe, out: Path, progress: Progress) -> dict[str, Any]:
    settings, data = recipe.ranker, recipe.data
    if run_folder.has_content(out):
        raise VidspanError(f"{out}: this folder is not empty. Give another --out.")
    source = config.model_folder(settings.model)
    grounder, encoders = load_for_raw_video(settings.model, data.encoder)
    examples = list(filter(is_present, read_labels(data, progress)))[: data.limit]
    firsts = list({example.video: example for example in examples}.values())
    if len(firsts) < 2 * settings.folds:
        raise VidspanError(
            f"{len(firsts)} videos have labelled moments, and {settings.folds} folds need "
            f"{2 * settings.folds}. Add videos, or keep the default ranker."
        )
    extractor, folder = Extractor(encoders, data.quality, progress), data.videos or data.features
    cases = annotated.cases(
        firsts, Path(folder) if folder else None, extractor, is_video=not data.features
    )
    videos = {example.video: video for example, video, _ in cases}
    moments = labelled_moments([clip_windows(e, videos[e.video].duration) for e in examples])
    study = Study(settings, moments, videos, extractor.queries)
    ranker = study.ranker(found := study.findings(grounder, progress))

    save_ranker(out, ranker)
    recipe.save(out / run_folder.RECIPE)
    metrics = {"ranker": {kind: _rates(ranker, some) for kind, some in found.specific.items()}}
    write_versioned(out / run_folder.METRICS, run_folder.FORMAT_VERSION, metrics)
    for name in (config.WEIGHTS, config.CONFIG):  # with the last, it counts as a finished run
        shutil.copyfile(source / name, out / name)
    return metrics


def _rates(ranker: Ranker, trials: Sequence[Trial]) -> dict[str, float]:
    """Percentages, beside that of ranking by the scores that each video gives alone."""
    rows = []
    for evidence, hits, is_elsewhere, seconds in trials:
        scores, thresholds = ranker.scores(evidence, None, ranker.prior(evidence, None, seconds))
        firsts = hits[[evidence.scores.argmax(), scores.argmax()]] == 1
        is_match = scores >= thresholds
        rows.append((*firsts, is_match.any(), not is_match[is_elsewhere].any()))
    names = "first without it", "right first", "answered", "absent refused"
    return dict(zip(names, (100 * np.array(rows).mean(axis=0)).round(1).tolist(), strict=True))
