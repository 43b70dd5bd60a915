"""The networks that propose while a scorer is fitted. None reads a scene that it has seen."""

from dataclasses import replace
from pathlib import Path

from vidspan.core.errors import VidspanError
from vidspan.core.progress import Progress
from vidspan.models.auto.checkpoint import NETWORK, load_network
from vidspan.models.checkpoints.config import model_folder
from vidspan.models.checkpoints.converted import ConvertedGrounder
from vidspan.training import run_folder
from vidspan.training.data.raw_video import load_videos
from vidspan.training.recipe import load_recipe
from vidspan.training.run import run
from vidspan.training.settings import FootageSettings


def fold_networks(
    network: str, held_out: dict[Path, set[str]], progress: Progress
) -> list[ConvertedGrounder]:
    """One for each fold's folder, and the `network` itself last.

    A run's network is trained again from its recipe, without the scenes that the fold holds out. A
    shipped one has seen none of a user's.
    """
    whole = load_network(folder := model_folder(network))
    if not (folder / run_folder.RECIPE).exists():
        return [whole] * (len(held_out) + 1)
    recipe = load_recipe(str(folder / run_folder.RECIPE))
    if not isinstance(recipe.data, FootageSettings):
        raise VidspanError(f"scorer.network: {folder} was not trained on videos. Give another.")
    settings = recipe.data.model_copy(update={"folds": None})
    recipe = replace(recipe, train=recipe.train.model_copy(update={"keep_default": False}))
    for target, scenes in progress.each("Training networks", list(held_out.items())):
        data = load_videos(settings, progress, without_scenes=scenes)
        run(recipe, data, target / NETWORK, progress, resume=False)
    return [*(load_network(target / NETWORK) for target in held_out), whole]
