"""`vidspan evaluate`."""

import json
from pathlib import Path

import click

from vidspan.cli import options
from vidspan.cli.tables import report_table
from vidspan.core.errors import VidspanError
from vidspan.datasets.example import Protocol


@click.command()
@click.argument("predictions", type=options.PATH)
@click.argument("annotations", type=options.PATH)
@options.as_json
@click.option(
    "--protocol",
    type=click.Choice(Protocol, case_sensitive=False),
    help="How to score.",
    show_default="from the annotations",
)
@click.option("--strict", is_flag=True, help="For R@n: a hit needs IoU > threshold.")
@click.option(
    "--nms", type=float, metavar="IOU", help="For R@n: drop windows that overlap a better one."
)
@click.option("--soft-nms", is_flag=True, help="For R@n: rank by Gaussian soft-NMS.")
@click.option("--no-clip", is_flag=True, help="Keep true ends that lie past the video's.")
def evaluate(
    predictions: Path,
    annotations: Path,
    as_json: bool,
    protocol: Protocol | None,
    strict: bool,
    nms: float | None,
    soft_nms: bool,
    no_clip: bool,
) -> None:
    """Score predictions against the true answers.

    PREDICTIONS is as predict writes it. Each score stands beside its 95% interval and a blind
    guess's score.
    """
    from vidspan.metrics.evaluation import evaluate_files
    from vidspan.metrics.recall import Convention

    if nms is not None and (soft_nms or not 0 <= nms <= 1):
        raise VidspanError("--nms takes an IoU from 0 to 1, and does not go with --soft-nms.")
    convention = Convention(strict, nms, soft_nms)
    report = evaluate_files(predictions, annotations, protocol, convention, clip_ends=not no_clip)
    print(json.dumps(report.to_json(), indent=2) if as_json else report_table(report.to_json()))
