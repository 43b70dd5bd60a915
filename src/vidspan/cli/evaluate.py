"""`vidspan evaluate`."""

import json
from typing import Any

import click

from vidspan.api import evaluating
from vidspan.cli import options
from vidspan.cli.tables import report_table


@click.command()
@click.argument("predictions", type=options.PATH)
@click.argument("annotations", type=options.PATH)
@options.as_json
@click.option(
    "--protocol",
    type=click.Choice(evaluating.PROTOCOLS, case_sensitive=False),
    help="How to score.",
    show_default="from the annotations",
)
@click.option("--strict", is_flag=True, help="For R@n: a hit needs IoU > threshold.")
@click.option(
    "--nms", type=float, metavar="IOU", help="For R@n: drop windows that overlap a better one."
)
@click.option("--soft-nms", is_flag=True, help="For R@n: rank by Gaussian soft-NMS.")
@click.option("--no-clip", is_flag=True, help="Keep labelled ends past the video's end.")
@click.option(
    "--min-score",
    type=float,
    help="Count the windows that score at least this as listed.",
    show_default="the predictions' own matches",
)
@click.option(
    "--baseline",
    type=options.PATH,
    metavar="PREDICTIONS",
    help="Also show the paired difference from these predictions.",
)
def evaluate(as_json: bool, **settings: Any) -> None:
    """Score predictions against the ground truth.

    PREDICTIONS is a file that `predict` wrote. It is scored by the benchmark's protocol, beside a
    blind guess, and as a search. Each score is shown with its 95% confidence interval.
    """
    report = evaluating.evaluate(**settings)
    print(json.dumps(report, indent=2) if as_json else report_table(report))
