"""`vidspan predict`."""

from pathlib import Path
from typing import Any

import click

from vidspan.cli import options
from vidspan.cli.tables import counted, say
from vidspan.core.progress import stderr_progress


@click.command()
@click.argument("annotations", type=options.PATH)
@click.option("--out", type=options.PATH, required=True, metavar="FILE", help="The output file.")
@click.option("--videos", type=options.PATH, metavar="DIR", help="The videos' folder.")
@click.option("--features", type=options.PATH, metavar="DIR", help="Or a folder of features.")
@options.model
@click.option(
    "--verify",
    metavar="[auto|off|MODEL|URL]",
    default="off",
    show_default=True,
    help="As in find. It takes a second or more for each query.",
)
@options.verify_model
@options.encoder
@options.device
@options.quality
def predict(annotations: Path, out: Path, **settings: Any) -> None:
    """Predict moments for every query of an annotation file.

    ANNOTATIONS is a benchmark's file, JSON Lines or CSV. The output has the submission format of
    QVHighlights.
    """
    from vidspan.api.predicting import predict_file

    count = predict_file(annotations, out, progress=stderr_progress(), **settings)
    say(f"Wrote {counted(count, 'prediction')} to {out}.")
