"""Reads and writes a fitted scorer. `docs/internals/auto.md` has the format."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from vidspan.core.errors import VidspanError
from vidspan.core.files import write_atomically
from vidspan.encoders.model_ref import Encoders
from vidspan.models.auto import evidence
from vidspan.models.auto.grounder import AutoGrounder, Proposer
from vidspan.models.auto.scorer import Scaling, Scorer, SentenceReader
from vidspan.models.checkpoints import config
from vidspan.models.checkpoints.converted import ConvertedGrounder


def proposing_network() -> ConvertedGrounder:
    """A DemaFormer of its own, as every stored scorer is fitted to these very weights."""
    folder = config.shipped_folder(config.DEFAULT_MODEL) / "network"
    return ConvertedGrounder(folder, config.read_config(folder))


def load_auto(folder: Path) -> AutoGrounder:
    stored = config.read_config(folder)
    if "evidence" not in stored:  # a ranker's run holds a copy of the default, and stands for it
        return load_auto(config.shipped_folder(config.DEFAULT_MODEL))
    network = proposing_network()
    if stored.get("evidence_version") != evidence.VERSION:
        raise VidspanError(f"{folder}: this scorer needs newer evidence. Upgrade vidspan.")
    with config.reading_checkpoint(folder):
        arrays = safetensors.numpy.load((folder / config.WEIGHTS).read_bytes())
        network.encoders = Encoders.from_json(stored["encoders"])
        scorer = Scorer(
            scaling=Scaling(tuple(stored["evidence"]), arrays["ranges"]),
            hidden=arrays["hidden"],
            output=arrays["output"],
            calibration=arrays["calibration"],
            threshold=float(stored["threshold"]),
        )
        reader = SentenceReader(length=arrays["length"], denial=arrays["denial"])
    return AutoGrounder(Proposer(network, reader), scorer)


def save_auto(folder: Path, model: AutoGrounder) -> None:
    scorer = model.scorer
    arrays = asdict(model.proposer.reader) | {
        "ranges": scorer.scaling.ranges,
        "hidden": scorer.hidden,
        "output": scorer.output,
        "calibration": scorer.calibration,
    }
    stored = {name: np.array(array, np.float32, order="C") for name, array in arrays.items()}
    write_atomically(folder / config.WEIGHTS, safetensors.numpy.save(stored))
    assert model.encoders
    described: dict[str, Any] = {
        "model": config.DEFAULT_MODEL,
        "encoders": model.encoders.to_json(),
        "threshold": scorer.threshold,
        "evidence_version": evidence.VERSION,
        "evidence": scorer.scaling.names,
    }
    config.write_config(folder, described)
