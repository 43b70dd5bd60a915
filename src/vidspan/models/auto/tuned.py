"""The default model, with a user's fine-tuned network in place of its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vidspan.core.files import read_versioned, write_versioned
from vidspan.core.spans import as_spans
from vidspan.datasets.example import Example
from vidspan.models.auto.checkpoint import shipped_auto
from vidspan.models.auto.grounder import AutoGrounder, Proposer
from vidspan.models.checkpoints.config import reading_checkpoint
from vidspan.models.grounder import Grounder

FILE, _FORMAT_VERSION = "tuned.json", 1


def within_default(network: Grounder, trust: float) -> AutoGrounder:
    default = shipped_auto()
    proposer = Proposer(default.proposer.network, default.proposer.reader, tuned=network)
    return replace(default, proposer=proposer, scorer=replace(default.scorer, trust=trust))


def load_tuned(folder: Path, network: Grounder) -> AutoGrounder:
    stored = read_versioned(folder / FILE, _FORMAT_VERSION)
    with reading_checkpoint(folder):
        trust = stored["trust"]
        model = shipped_auto() if trust is None else within_default(network, float(trust))
        model.labels = [
            Example(
                qid=number,
                query=label["query"],
                video=label["video"],
                content=label["sha256"],
                windows=None if label["accepted"] is None else as_spans(label["accepted"]),
                rejected=as_spans(label["rejected"]),
                is_complete=label["no_others"],
            )
            for number, label in enumerate(stored["labels"])
        ]
    return model


def save_tuned(folder: Path, trust: float | None, labels: Sequence[Example]) -> None:
    """With no `trust` at all, the model keeps the default's network."""
    stored = [
        {
            "query": label.query,
            "video": Path(label.video).name,
            "sha256": label.content,
            "accepted": None if label.windows is None else label.windows.tolist(),
            "rejected": [] if label.rejected is None else label.rejected.tolist(),
            "no_others": label.is_complete,
        }
        for label in labels
    ]
    write_versioned(folder / FILE, _FORMAT_VERSION, {"trust": trust, "labels": stored})
