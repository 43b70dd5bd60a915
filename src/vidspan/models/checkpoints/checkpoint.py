"""A trained model, stored as config.json and model.safetensors: see `docs/guides/training.md`."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from vidspan.core.errors import VidspanError
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.files import write_atomically
from vidspan.core.settings import Settings
from vidspan.datasets.features.benchmark import is_too_long
from vidspan.datasets.features.layouts import Layout
from vidspan.encoders.model_ref import Encoders
from vidspan.models.calibration import Calibration
from vidspan.models.checkpoints.architectures import architecture
from vidspan.models.checkpoints.batches import as_inputs, clip_rows, ground_batch, run, run_windows
from vidspan.models.checkpoints.config import (
    WEIGHTS,
    head_settings,
    read_config,
    reading_checkpoint,
    write_config,
)
from vidspan.models.checkpoints.long_videos import ground_in_segments
from vidspan.models.embedding_stats import STATS_KEY, EmbeddingStats
from vidspan.models.grounder import BatchGrounder, Grounding
from vidspan.models.network import Network, Outputs, Widths
from vidspan.models.temporal_head import pyramid
from vidspan.models.temporal_head.grounder import TemporalHeadGrounder
from vidspan.models.temporal_head.network import TemporalHead
from vidspan.models.temporal_head.query_inputs import QueryReader
from vidspan.models.temporal_head.settings import TemporalHeadSettings


@dataclass(eq=False)
class Checkpoint(BatchGrounder):
    """A network, with everything needed to rebuild it and to prepare its inputs."""

    name: str
    settings: Settings
    widths: Widths
    network: Network
    calibration: Calibration = field(default_factory=Calibration, kw_only=True)

    @property
    def min_score(self) -> float:
        return self.calibration.min_score

    @property
    @abstractmethod
    def input_kind(self) -> str:
        """Describes its inputs. A model can initialise another only if this is equal."""

    @abstractmethod
    def _extras(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """Returns what the subclass adds to the config and to the weights."""

    def outputs(self, video: VideoFeatures, query: QueryFeatures) -> Outputs | None:
        """The network's raw outputs, if it sees a whole video at once."""
        return None

    def save(self, folder: Path) -> None:
        config, tensors = self._extras()
        state = self.network.state_dict() | tensors
        weights = {key: tensor.cpu().contiguous() for key, tensor in state.items()}
        write_atomically(folder / WEIGHTS, safetensors.torch.save(weights))
        common = {"model": self.name, "settings": self.settings.model_dump()}
        common |= {"widths": asdict(self.widths), "calibration": asdict(self.calibration)}
        write_config(folder, common | config)


@dataclass(eq=False)
class BenchmarkCheckpoint(Checkpoint):
    """A paper's network, which reads a benchmark's feature files."""

    layout: Layout = field()
    longest: float | None = None
    encoders: Encoders | None = None  # if the features are vidspan's own

    @property
    def input_kind(self) -> str:
        return str(replace(self.widths, vocabulary=0))

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
    ) -> list[Grounding]:
        if (given := widths_of(videos[0], queries[0], self.widths.vocabulary)) != self.widths:
            raise VidspanError(
                f"The features have widths of {given}, but the model was trained on {self.widths}. "
                "Use the kind of features that it was trained on."
            )
        ground, longest = partial(ground_batch, self.network), self.longest
        if longest and any(is_too_long(video.duration, longest) for video in videos):
            pairs = zip(videos, queries, strict=True)
            found = [ground_in_segments(ground, self.layout, longest, *p, count) for p in pairs]
        else:
            found = ground(videos, queries, count)
        return [replace(one, scores=self.calibration.recalibrate(one.scores)) for one in found]

    def outputs(self, video: VideoFeatures, query: QueryFeatures) -> Outputs:
        return run(self.network, as_inputs([video], [query]))

    def _extras(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        config = {"features": self.layout.model_dump(), "longest": self.longest}
        return config | ({"encoders": self.encoders.to_json()} if self.encoders else {}), {}


@dataclass(eq=False)
class VideoCheckpoint(Checkpoint):
    """A paper's network inside the temporal head, which reads raw video with any encoder."""

    head: TemporalHeadSettings
    stats: EmbeddingStats
    encoders: Encoders = field()
    input_kind = "raw video"

    @property
    def reader(self) -> QueryReader:
        return QueryReader(
            self.head.embeddings, self.head.words, self.encoders.image, self.head.word_choice
        )

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
    ) -> list[Grounding]:
        network = partial(run_windows, self.network)
        grounder = TemporalHeadGrounder(network, self.stats, self.calibration, self.reader)
        return grounder.ground_each(videos, queries, count)

    def _extras(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        config = {"cues": self.head.model_dump(), "cues_version": pyramid.VERSION}
        config |= {"encoders": self.encoders.to_json()}
        return config, {STATS_KEY: torch.from_numpy(self.stats.table)}


def make_network(
    name: str, settings: Settings, widths: Widths, head: TemporalHeadSettings | None
) -> Network:
    make = partial(architecture(name).network, settings=settings)
    return TemporalHead(make, widths, head) if head else make(widths)


def widths_of(video: VideoFeatures, query: QueryFeatures, vocabulary: int) -> Widths:
    audio = 0 if video.audio is None else video.audio.shape[1]
    return Widths(
        clip_rows(video, query).shape[1], query.tokens.vectors.shape[1], audio, vocabulary
    )


def load_checkpoint(folder: Path) -> Checkpoint:
    config = read_config(folder)
    with reading_checkpoint(folder):
        name, widths = config["model"], Widths(**config["widths"])
        settings = architecture(name).settings.parse(config["settings"], "settings")
        head = (
            TemporalHeadSettings.parse(head_settings(config), "cues") if "cues" in config else None
        )
        common = name, settings, widths, make_network(name, settings, widths, head).eval()
        weights = safetensors.torch.load((folder / WEIGHTS).read_bytes())
        checkpoint: Checkpoint
        if head:
            stats = EmbeddingStats(weights.pop(STATS_KEY).numpy())
            encoders = Encoders.from_json(config["encoders"])
            checkpoint = VideoCheckpoint(*common, head, stats, encoders)
        else:
            layout = Layout.parse(config["features"], "features")
            own = Encoders.from_json(config["encoders"]) if "encoders" in config else None
            checkpoint = BenchmarkCheckpoint(*common, layout, config.get("longest"), own)
        checkpoint.network.load_state_dict(weights)
        checkpoint.calibration = Calibration(**config.get("calibration", {}))
        return checkpoint
