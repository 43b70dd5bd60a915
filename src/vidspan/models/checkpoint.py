"""A trained model as a folder of config.json and model.safetensors: see `docs/training.md`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from vidspan.core.errors import VidspanError
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.files import write_atomically, write_versioned
from vidspan.core.progress import Progress
from vidspan.core.settings import Settings
from vidspan.datasets.layouts import Layout
from vidspan.encoders.source import Encoders
from vidspan.models.architectures import architecture
from vidspan.models.batches import ground_batch, run_windows
from vidspan.models.calibration import Calibration
from vidspan.models.config import CONFIG, FORMAT_VERSION, WEIGHTS, read_config, reading_checkpoint
from vidspan.models.cues import reading
from vidspan.models.cues.background import KEY, Background
from vidspan.models.cues.grounder import CueGrounder
from vidspan.models.cues.network import CueNetwork
from vidspan.models.cues.settings import CueSettings
from vidspan.models.grounder import Grounding
from vidspan.models.network import Network, Widths
from vidspan.models.stretches import ground_in_stretches


@dataclass(frozen=True)
class Checkpoint:
    """A network, with all that is needed to make it again and to prepare its inputs.

    It has either a `layout` of feature files, or `cues` with their `background` and `encoders`.
    """

    name: str
    settings: Settings
    widths: Widths
    network: Network
    layout: Layout | None = None
    longest: float | None = None  # seconds: of the videos that it was trained on, with a layout
    cues: CueSettings | None = None
    background: Background | None = None
    encoders: Encoders | None = None
    calibration: Calibration = field(default_factory=Calibration)

    @property
    def min_score(self) -> float:
        return self.calibration.min_score

    def prepare(self, progress: Progress) -> None:
        """It is ready as it is."""

    def ground(self, video: VideoFeatures, query: QueryFeatures, count: int) -> Grounding:
        if (
            self.layout
            and (given := widths_of(video, query, self.widths.vocabulary)) != self.widths
        ):
            raise VidspanError(
                f"The features have widths of {given}, but the model was trained on {self.widths}. "
                "Give the kind of features that it was trained on."
            )
        return self.ground_each([video], [query], count)[0]

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
    ) -> list[Grounding]:
        if self.cues and self.background and self.encoders:
            run, embeddings = partial(run_windows, self.network), self.cues.embeddings
            grounder = CueGrounder(
                run, self.background, self.encoders, self.calibration, embeddings
            )
            return [grounder.ground(*pair, count) for pair in zip(videos, queries, strict=True)]
        assert self.layout
        whole = partial(ground_batch, self.network)
        found = ground_in_stretches(whole, self.layout, self.longest, videos, queries, count)
        return [replace(one, scores=self.calibration.adjusted(one.scores)) for one in found]

    def save(self, folder: Path) -> None:
        weights = self.network.state_dict()
        if self.background:
            weights[KEY] = torch.from_numpy(self.background.table)
        packed = {name: tensor.cpu().contiguous() for name, tensor in weights.items()}
        write_atomically(folder / WEIGHTS, safetensors.torch.save(packed))
        config: dict[str, Any] = {
            "model": self.name,
            "settings": self.settings.model_dump(),
            "widths": asdict(self.widths),
            "calibration": asdict(self.calibration),
        }
        if self.layout:
            config |= {"features": self.layout.model_dump(), "longest": self.longest}
        if self.cues and self.encoders:
            config |= {"cues": self.cues.model_dump(), "cues_version": reading.VERSION}
            config["encoders"] = self.encoders.to_json()
        write_versioned(folder / CONFIG, FORMAT_VERSION, config)


def make_network(
    name: str, settings: Settings, widths: Widths, cues: CueSettings | None
) -> Network:
    make = architecture(name).network
    return CueNetwork(lambda w: make(w, settings), widths, cues) if cues else make(widths, settings)


def widths_of(video: VideoFeatures, query: QueryFeatures, vocabulary: int) -> Widths:
    audio = 0 if video.audio is None else video.audio.shape[1]
    return Widths(video.embeddings.shape[1], query.tokens.vectors.shape[1], audio, vocabulary)


def load_checkpoint(folder: Path) -> Checkpoint:
    config = read_config(folder)
    with reading_checkpoint(folder):
        name, widths = config["model"], Widths(**config["widths"])
        settings = architecture(name).settings.parse(config["settings"], "settings")
        cues = CueSettings.parse(config["cues"], "cues") if "cues" in config else None
        network = make_network(name, settings, widths, cues)
        weights = safetensors.torch.load((folder / WEIGHTS).read_bytes())
        background = Background(weights.pop(KEY).numpy()) if cues else None
        network.load_state_dict(weights)
        return Checkpoint(
            name,
            settings,
            widths,
            network.eval(),
            layout=None if cues else Layout.parse(config["features"], "features"),
            longest=config.get("longest"),
            cues=cues,
            background=background,
            encoders=Encoders.from_json(config["encoders"]) if cues else None,
            calibration=Calibration(**config.get("calibration", {})),
        )
