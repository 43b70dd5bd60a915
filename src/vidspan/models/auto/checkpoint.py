"""Reads and writes what `benchmarks/fitting/fit_auto.py` fitted for the default model."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.numpy

from vidspan.core.files import write_atomically
from vidspan.models.auto.evidence import MatchOdds
from vidspan.models.auto.grounder import AutoGrounder, Scoring
from vidspan.models.auto.rivals import Rivals
from vidspan.models.checkpoints import config
from vidspan.models.checkpoints.converted import ConvertedGrounder

_NETWORK = "demaformer"


def make_auto(rivals: Rivals, scoring: Scoring) -> AutoGrounder:
    folder = config.shipped_folder(_NETWORK)
    network = ConvertedGrounder(folder, config.read_config(folder))
    network.shortens_spans = False
    return AutoGrounder(network, rivals, scoring)


def load_auto(folder: Path, stored: dict[str, Any]) -> AutoGrounder:
    with config.reading_checkpoint(folder):
        rivals = Rivals(safetensors.numpy.load((folder / config.WEIGHTS).read_bytes()))
        event, scene = (MatchOdds(**stored["scoring"][method]) for method in ("event", "scene"))
        return make_auto(rivals, Scoring(event, scene, stored["scoring"]["min_score"]))


def save_auto(folder: Path, model: AutoGrounder) -> None:
    write_atomically(folder / config.WEIGHTS, safetensors.numpy.save(model.rivals.embeddings))
    config.write_config(folder, {"model": config.DEFAULT_MODEL, "scoring": asdict(model.scoring)})
