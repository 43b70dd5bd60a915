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
from vidspan.models.auto.perceptron import Perceptron, Scaling
from vidspan.models.auto.review import Review
from vidspan.models.auto.scorer import Placer, Scorer, SentenceReader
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
        raise VidspanError(
            f"{folder}: this scorer was fitted by another version of vidspan. Use that one, or "
            f"fit it again with `vidspan train {folder / 'recipe.json'} --out NEW`."
        )
    with config.reading_checkpoint(folder):
        arrays = safetensors.numpy.load((folder / config.WEIGHTS).read_bytes())

        def perceptron(name: str) -> Perceptron:
            return Perceptron(
                scaling=Scaling(tuple(stored["evidence"][name]), arrays[f"{name}.ranges"]),
                hidden=arrays[f"{name}.hidden"],
                output=arrays[f"{name}.output"],
                direct=arrays[f"{name}.direct"],
            )

        network.encoders = Encoders.from_json(stored["encoders"])
        scorer = Scorer(
            placer=Placer(parts=perceptron("parts"), whole=perceptron("whole")),
            judge=perceptron("judge"),
            calibration=arrays["calibration"],
            threshold=float(stored["threshold"]),
        )
        reader = SentenceReader(length=arrays["length"], denial=arrays["denial"])
        review = _review_in(stored)
    return AutoGrounder(Proposer(network, reader), scorer, review)


def shipped_review() -> Review:
    return _review_in(config.read_config(config.shipped_folder(config.DEFAULT_MODEL)))


def _review_in(stored: dict[str, Any]) -> Review:
    review = stored["review"]
    return Review(weights=tuple(review["weights"]), threshold=float(review["threshold"]))


def save_auto(folder: Path, model: AutoGrounder) -> None:
    scorer = model.scorer
    perceptrons = {
        "parts": scorer.placer.parts,
        "whole": scorer.placer.whole,
        "judge": scorer.judge,
    }
    arrays = asdict(model.proposer.reader) | {"calibration": scorer.calibration}
    for name, perceptron in perceptrons.items():
        arrays[f"{name}.ranges"] = perceptron.scaling.ranges
        arrays[f"{name}.hidden"] = perceptron.hidden
        arrays[f"{name}.output"] = perceptron.output
        arrays[f"{name}.direct"] = perceptron.direct
    stored = {name: np.array(array, np.float32, order="C") for name, array in arrays.items()}
    write_atomically(folder / config.WEIGHTS, safetensors.numpy.save(stored))
    assert model.encoders
    described: dict[str, Any] = {
        "model": config.DEFAULT_MODEL,
        "encoders": model.encoders.to_json(),
        "threshold": scorer.threshold,
        "review": asdict(model.review),
        "evidence_version": evidence.VERSION,
        "evidence": {name: perceptron.scaling.names for name, perceptron in perceptrons.items()},
    }
    config.write_config(folder, described)
