"""`vidspan evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from vidspan.cli.options import AsJson
from vidspan.cli.tables import report_table
from vidspan.core.errors import VidspanError
from vidspan.datasets.example import Protocol

_RECALL = "Conventions of R@n, on which papers differ"


def evaluate(
    predictions: Annotated[Path, typer.Argument(metavar="PREDICTIONS", help="As predict writes.")],
    annotations: Annotated[Path, typer.Argument(metavar="ANNOTATIONS", help="The true answers.")],
    as_json: AsJson = False,
    protocol: Annotated[
        Protocol | None, typer.Option(help="How to score.", show_default="from the annotations")
    ] = None,
    strict: Annotated[
        bool,
        typer.Option("--strict", help="A hit needs IoU > threshold.", rich_help_panel=_RECALL),
    ] = False,
    nms: Annotated[
        float | None,
        typer.Option(
            metavar="IOU", help="Drop windows that overlap a better one.", rich_help_panel=_RECALL
        ),
    ] = None,
    soft_nms: Annotated[
        bool,
        typer.Option("--soft-nms", help="Rank by Gaussian soft-NMS.", rich_help_panel=_RECALL),
    ] = False,
    no_clip: Annotated[
        bool,
        typer.Option(
            "--no-clip", help="Keep true ends that lie past the video's.", rich_help_panel=_RECALL
        ),
    ] = False,
) -> None:
    """Score predictions, each score beside its 95% interval and a blind guess's score."""
    from vidspan.metrics.evaluation import evaluate_files
    from vidspan.metrics.recall import Convention

    if nms is not None and (soft_nms or not 0 <= nms <= 1):
        raise VidspanError("--nms takes an IoU from 0 to 1, and does not go with --soft-nms.")
    convention = Convention(strict, nms, soft_nms)
    report = evaluate_files(predictions, annotations, protocol, convention, clip_ends=not no_clip)
    print(json.dumps(report.to_json(), indent=2) if as_json else report_table(report.to_json()))
