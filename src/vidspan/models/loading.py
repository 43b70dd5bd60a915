"""From what `--model` says to a grounder."""

import os
from collections.abc import Iterable
from pathlib import Path

from vidspan.core.errors import VidspanError, excerpt
from vidspan.models.grounder import Grounder
from vidspan.models.similarity.grounder import SimilarityGrounder


def load_grounder(model: str | os.PathLike[str] | None) -> Grounder:
    return load_grounders(model, [""])[""]


def load_grounders(
    model: str | os.PathLike[str] | None, categories: Iterable[str | None]
) -> dict[str | None, Grounder]:
    """Each category's grounder. They share one, unless a run trained one for each; None is any."""
    if model is None or model == "similarity":
        return dict.fromkeys(categories, SimilarityGrounder())
    if not os.path.isdir(model):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        raise VidspanError(
            f"There is no model {excerpt(os.fspath(model), 200)}. "
            "Give similarity, or the folder of a run of `vidspan train`."
        )
    from vidspan.models.checkpoint import checkpoint_folder, load_checkpoint  # imports torch

    folders = {c: checkpoint_folder(Path(model), c) for c in dict.fromkeys(categories)}
    loaded = {folder: load_checkpoint(folder) for folder in dict.fromkeys(folders.values())}
    return {category: loaded[folder] for category, folder in folders.items()}


def require_raw_video(model: str | os.PathLike[str] | None) -> None:
    # All of a run's categories read the same features, so asking for one would not help.
    if (layout := load_grounders(model, [None])[None].layout) is not None:
        raise VidspanError(
            f"This model was trained on features that vidspan cannot extract from a video "
            f"({', '.join((*layout.video, *layout.audio))}). Give it such features with "
            "`vidspan predict --features`, or use --model similarity."
        )
