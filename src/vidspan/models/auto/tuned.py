"""The default model, with a user's fine-tuned network in place of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.files import read_versioned, write_versioned
from vidspan.core.progress import Progress
from vidspan.core.spans import as_spans
from vidspan.datasets.example import Example
from vidspan.models.auto.checkpoint import shipped_auto
from vidspan.models.auto.grounder import AutoGrounder
from vidspan.models.checkpoints.config import reading_checkpoint
from vidspan.models.grounder import Grounder, Grounding

FILE, _FORMAT_VERSION = "tuned.json", 1


@dataclass(eq=False)
class TunedGrounder(AutoGrounder):
    """Finds and orders moments with the user's network, and gives them the default's scores.

    The scorer was calibrated on the default's moments. It doubts those of another convention,
    and would say "no match" to sentences that the default answers.
    """

    default: AutoGrounder

    def prepare(self, progress: Progress) -> None:
        super().prepare(progress)
        self.default.prepare(progress)

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
    ) -> list[Grounding]:
        tuned = super().ground_each(videos, queries, count)
        by_default = self.default.ground_each(videos, queries, count)
        return list(map(_with_scores_of, tuned, by_default))


def _with_scores_of(found: Grounding, by_default: Grounding) -> Grounding:
    """The nth moment gets the default's nth score. Any beyond its last score no more than that."""
    shared = by_default.scores[: len(found.scores)]
    beyond = np.minimum(found.scores[len(shared) :], shared[-1])
    return replace(found, scores=np.concatenate([shared, beyond]))


def within_default(network: Grounder, trust: float) -> TunedGrounder:
    default = shipped_auto()
    return TunedGrounder(
        proposer=default.proposer.with_tuned(network),
        scorer=replace(default.scorer, trust=trust),
        review=default.review,
        excluder=default.excluder,
        feedback=default.feedback,
        default=default,
    )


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
