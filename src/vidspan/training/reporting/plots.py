"""Plots a run's training curves, and the papers' figures for one query."""

import textwrap
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vidspan.core.errors import printable
from vidspan.core.features import VideoFeatures
from vidspan.core.probability import sigmoid
from vidspan.core.spans import Floats
from vidspan.datasets.example import Example
from vidspan.models.checkpoints.checkpoint import Checkpoint
from vidspan.models.grounder import Grounding
from vidspan.models.network import Outputs
from vidspan.training.data.base import TrainingData, true_saliency, true_windows

_TRUE, _PREDICTED, _OTHER = "#d55e00", "#0072b2", "#b0b0b0"
_WINDOWS_DRAWN = 3
_MIN_TSNE_CLIPS = 4


def draw_curves(epochs: list[dict[str, float]], path: Path) -> None:
    names = list(dict.fromkeys(name for record in epochs for name in record))
    groups = list(dict.fromkeys(name.partition("/")[0] for name in names))
    figure = Figure(figsize=(6 * len(groups), 3.5), layout="constrained")
    for group, axes in zip(groups, figure.subplots(1, len(groups), squeeze=False)[0], strict=True):
        for name in (name for name in names if name.startswith(f"{group}/")):
            points = [(n, record[name]) for n, record in enumerate(epochs, 1) if name in record]
            axes.plot(*zip(*points, strict=True), ".-", markersize=3, label=name.partition("/")[2])
        axes.set(title=group, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    _save(figure, path)


def draw_query(checkpoint: Checkpoint, data: TrainingData, example: Example, path: Path) -> None:
    video, query = data.features.video(example), data.features.query(example)
    found = checkpoint.ground(video, query, _WINDOWS_DRAWN)
    outputs = checkpoint.outputs(video, query)
    names = ["saliency", *["windows"] * (example.windows is not None)]
    names += ["anchors"] * (outputs is not None and outputs.earlier_spans is not None)
    figure = Figure(figsize=(12, max(2.2 * len(names), 4)), layout="constrained")
    rows = [[name, name, "clips" if outputs else name] for name in names]
    panels = figure.subplot_mosaic(rows)  # type: ignore[arg-type]
    title = textwrap.shorten(printable(f"{example.video}: {example.query}"), 130)
    figure.suptitle(title, parse_math=False)

    truth = true_saliency(example, video)
    _saliency(panels["saliency"], video, found, truth)
    if "windows" in panels:
        _windows(panels["windows"], found, true_windows(example))
    if outputs and "anchors" in panels:
        _anchors(panels["anchors"], outputs, video.duration, true_windows(example))
    for name in names:
        panels[name].set_xlim(0, video.duration)
    panels[names[-1]].set_xlabel("seconds")
    if outputs:
        _clips(panels["clips"], outputs.representations[0].cpu().numpy(), truth)
    _save(figure, path)


def _saliency(axes: Axes, video: VideoFeatures, found: Grounding, truth: Floats) -> None:
    axes.stairs(truth, video.edges, color=_TRUE, label="true", baseline=None)
    axes.plot(video.times, sigmoid(found.saliency), _PREDICTED, label="predicted")
    axes.set(ylabel="saliency", ylim=(-0.03, 1.03))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)


def _windows(axes: Axes, found: Grounding, truths: Floats) -> None:
    axes.barh(0, truths[:, 1] - truths[:, 0], 0.6, truths[:, 0], color=_TRUE)
    ranks, (starts, ends) = np.arange(1, len(found.spans) + 1), found.spans.T
    axes.barh(ranks, ends - starts, 0.6, starts, color=_PREDICTED)
    labels = [f"{rank}: {score:.2f}" for rank, score in zip(ranks, found.scores, strict=True)]
    axes.set_yticks([0, *ranks], ["true", *labels])
    axes.set_ylabel("rank: score")
    axes.invert_yaxis()


def _anchors(axes: Axes, outputs: Outputs, duration: float, truths: Floats) -> None:
    """Plots every anchor's centre, layer by layer, and the whole span of the best one."""
    assert outputs.earlier_spans is not None
    steps = [*outputs.earlier_spans[:, 0].cpu().numpy(), outputs.spans[0].cpu().numpy()]
    spans, layers = duration * np.array(steps), np.arange(len(steps))
    for start, end in truths:
        axes.axvspan(start, end, color=_TRUE, alpha=0.15, linewidth=0)
    axes.plot(spans.mean(axis=-1), layers, color=_OTHER, linewidth=0.8)
    best = spans[:, int(outputs.scores[0].argmax())]
    axes.hlines(layers, best[:, 0], best[:, 1], color=_PREDICTED, linewidth=4)
    axes.set(ylabel="anchors after layer", yticks=layers)
    axes.invert_yaxis()


def _clips(axes: Axes, representations: Floats, truth: Floats) -> None:
    from sklearn.manifold import TSNE  # slow to import

    axes.set(title="t-SNE of the clips' representations", xticks=[], yticks=[])
    if len(representations) < _MIN_TSNE_CLIPS or not np.ptp(representations, axis=0).any():
        return
    perplexity = min(30, (len(representations) - 1) / 3)
    points = TSNE(perplexity=perplexity, random_state=0).fit_transform(representations)
    is_target = truth > (truth.min() + truth.max()) / 2
    axes.scatter(*points[~is_target].T, color=_OTHER, label="other clips")
    axes.scatter(*points[is_target].T, color=_TRUE, label="target clips")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)


def _save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)
