"""Reads and writes a fitted scorer. `docs/internals/auto.md` has the format."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from vidspan.core.errors import VidspanError
from vidspan.core.files import write_atomically
from vidspan.encoders.model_ref import ModelRef
from vidspan.models.auto import evidence
from vidspan.models.auto.feedback.ranking import Feedback
from vidspan.models.auto.grounder import AutoGrounder, Proposer
from vidspan.models.auto.perceptron import Perceptron, Scaling
from vidspan.models.auto.reading import SentenceReader
from vidspan.models.auto.review import Review
from vidspan.models.auto.scorer import Placer, Scorer
from vidspan.models.checkpoints import config
from vidspan.models.checkpoints.converted import ConvertedGrounder
from vidspan.models.grounder import Grounder

NETWORK = "network"  # a folder within the scorer's


def load_network(folder: Path) -> ConvertedGrounder:
    return ConvertedGrounder(folder, config.read_config(folder))


def load_auto(folder: Path) -> AutoGrounder:
    stored, shipped = config.read_config(folder), config.shipped_folder(config.DEFAULT_MODEL)
    if "evidence" not in stored:  # a ranker's run holds a copy of the default, and stands for it
        return load_auto(shipped)
    if stored.get("evidence_version") != evidence.VERSION:
        raise VidspanError(
            f"{folder}: this scorer was fitted by another version of vidspan. Use that one, or "
            f"fit it again with `vidspan train {folder / 'recipe.json'} --out NEW`."
        )
    demaformer = config.shipped_folder(config.SHIPPED_NETWORKS[0])
    network = load_network(demaformer if folder == shipped else folder / NETWORK)
    with config.reading_checkpoint(folder):
        arrays = safetensors.numpy.load((folder / config.WEIGHTS).read_bytes())

        def perceptron(name: str) -> Perceptron:
            return Perceptron(
                scaling=Scaling(tuple(stored["evidence"][name]), arrays[f"{name}.ranges"]),
                hidden=arrays[f"{name}.hidden"],
                output=arrays[f"{name}.output"],
                direct=arrays[f"{name}.direct"],
            )

        scorer = Scorer(
            placer=Placer(parts=perceptron("parts"), whole=perceptron("whole")),
            judge=perceptron("judge"),
            calibration=arrays["calibration"],
            threshold=float(stored["threshold"]),
        )
        reader = SentenceReader(*(arrays[field.name] for field in fields(SentenceReader)))
        return AutoGrounder(
            proposer=Proposer(network, reader),
            scorer=scorer,
            review=_review_in(stored),
            excluder=perceptron("excluder"),
            feedback=Feedback(
                perceptron=perceptron("feedback"),
                calibration=arrays["feedback.calibration"],
                threshold=scorer.threshold,
            ),
        )


def shipped_auto() -> AutoGrounder:
    return load_auto(config.shipped_folder(config.DEFAULT_MODEL))


def feedback_for(grounder: Grounder, encoder: ModelRef) -> Feedback | None:
    """A model that has none of its own takes the default's, if that reads this encoder."""
    if isinstance(grounder, AutoGrounder):
        return grounder.feedback
    return shipped_auto().feedback if config.shipped_encoder() == encoder else None


def shipped_review() -> Review:
    return _review_in(config.read_config(config.shipped_folder(config.DEFAULT_MODEL)))


def _review_in(stored: dict[str, Any]) -> Review:
    review = stored["review"]
    return Review(weights=tuple(review["weights"]), threshold=float(review["threshold"]))


def save_auto(folder: Path, model: AutoGrounder) -> None:
    """The folder gets its own copy of the network, as a scorer holds only beside those weights."""
    for name in (config.WEIGHTS, config.CONFIG):
        content = (model.proposer.network.folder / name).read_bytes()
        write_atomically(folder / NETWORK / name, content)
    scorer = model.scorer
    perceptrons = {
        "parts": scorer.placer.parts,
        "whole": scorer.placer.whole,
        "judge": scorer.judge,
        "excluder": model.excluder,
        "feedback": model.feedback.perceptron,
    }
    arrays = asdict(model.proposer.reader) | {
        "calibration": scorer.calibration,
        "feedback.calibration": model.feedback.calibration,
    }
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
