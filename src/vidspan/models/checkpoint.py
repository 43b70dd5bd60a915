"""A trained model as a folder of config.json and model.safetensors: see `docs/training.md`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors.torch

from vidspan.core.errors import VidspanError, reason
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.files import read_versioned, write_atomically, write_versioned
from vidspan.core.settings import Settings
from vidspan.datasets.layouts import Layout
from vidspan.models.architectures import architecture
from vidspan.models.batches import ground_batch
from vidspan.models.grounder import Grounding
from vidspan.models.network import Network, Widths

FORMAT_VERSION = 1
CONFIG, WEIGHTS = "config.json", "model.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    """A network, with all that is needed to make it again and to prepare its inputs."""

    name: str
    settings: Settings
    widths: Widths
    layout: Layout
    network: Network
    min_score = 0.0  # its scores rank moments, but are not calibrated

    def ground(self, video: VideoFeatures, query: QueryFeatures, count: int) -> Grounding:
        given = widths_of(video, query, self.widths.vocabulary)
        if given != self.widths:
            raise VidspanError(
                f"The features have widths of {given}, but the model was trained on {self.widths}. "
                "Give the kind of features that it was trained on."
            )
        return ground_batch(self.network, [video], [query], count)[0]

    def save(self, folder: Path) -> None:
        weights = {
            name: tensor.cpu().contiguous() for name, tensor in self.network.state_dict().items()
        }
        write_atomically(folder / WEIGHTS, safetensors.torch.save(weights))
        config = {
            "model": self.name,
            "settings": self.settings.model_dump(),
            "widths": asdict(self.widths),
            "features": self.layout.model_dump(),
        }
        write_versioned(folder / CONFIG, FORMAT_VERSION, config)


def widths_of(video: VideoFeatures, query: QueryFeatures, vocabulary: int) -> Widths:
    audio = 0 if video.audio is None else video.audio.shape[1]
    return Widths(video.embeddings.shape[1], query.tokens.vectors.shape[1], audio, vocabulary)


def save_categories(folder: Path, subfolders: dict[str, str]) -> None:
    """Marks a folder as holding a checkpoint for each category."""
    write_versioned(folder / CONFIG, FORMAT_VERSION, {"categories": subfolders})


def checkpoint_folder(folder: Path, category: str | None) -> Path:
    """The folder itself, or the category's own within it. With None, any category's will do."""
    categories = _config(folder).get("categories")
    if categories is None:
        return folder
    if category is None:
        category = next(iter(categories), "")
    if category not in categories:
        raise VidspanError(
            f"{folder}: there is a model for each of {', '.join(categories)}, and none for "
            f"{json.dumps(category) if category else 'queries without a category'}. "
            "Give one category's folder."
        )
    return folder / Path(str(categories[category])).name


def load_checkpoint(folder: Path) -> Checkpoint:
    config = _config(folder)
    try:
        kind = architecture(config["model"])
        settings = kind.settings.parse(config["settings"], "settings")
        layout, widths = Layout.parse(config["features"], "features"), Widths(**config["widths"])
        network = kind.network(widths, settings)
        network.load_state_dict(safetensors.torch.load((folder / WEIGHTS).read_bytes()))
    except (
        VidspanError,
        OSError,
        KeyError,
        TypeError,
        RuntimeError,
        safetensors.SafetensorError,
    ) as error:
        raise VidspanError(
            f"{folder}: this is not a whole vidspan checkpoint ({reason(error)}). "
            "Give the folder of a finished run."
        ) from error
    return Checkpoint(config["model"], settings, widths, layout, network.eval())


def _config(folder: Path) -> dict[str, Any]:
    if not (folder / CONFIG).is_file():
        raise VidspanError(f"{folder}: there is no {CONFIG}. Give the folder of a finished run.")
    return read_versioned(folder / CONFIG, FORMAT_VERSION)
