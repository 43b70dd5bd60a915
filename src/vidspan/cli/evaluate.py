"""`vidspan evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from vidspan.cli.options import AsJson
from vidspan.core.errors import VidspanError, printable
from vidspan.datasets.example import Protocol
from vidspan.metrics.report import Report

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
    print(json.dumps(report.to_json(), indent=2) if as_json else _table(report))


def _table(report: Report) -> str:
    rows = [("", "score", "95% interval", "blind guess")]
    for name, figure in report.figures.items():
        interval = " to ".join(f"{end:5.2f}" for end in figure.interval or ()) or "-"
        rows.append((printable(name), _number(figure.score), interval, _number(figure.blind)))
    width = max(len(row[0]) for row in rows)
    heading = f"protocol: {report.protocol}, queries: {report.queries}, videos: {report.videos}"
    lines = [f"{row[0]:{width}}  {row[1]:>6}  {row[2]:>16}  {row[3]:>11}" for row in rows]
    return "\n".join([heading, "", *lines])


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"
