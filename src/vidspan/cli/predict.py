"""`vidspan predict`."""

import sys
from pathlib import Path
from typing import Any

import click

from vidspan.cli import options
from vidspan.cli.tables import counted
from vidspan.core.errors import printable
from vidspan.core.progress import on_standard_error


@click.command()
@click.argument("annotations", type=options.PATH)
@click.option(
    "--out",
    type=options.PATH,
    required=True,
    metavar="FILE",
    help="Where to write the predictions.",
)
@click.option("--videos", type=options.PATH, metavar="DIR", help="The videos' folder.")
@click.option(
    "--features",
    type=options.PATH,
    metavar="DIR",
    help="Or a folder of the features that the model reads.",
)
@options.model
@options.encoder
@options.quality
def predict(annotations: Path, out: Path, **settings: Any) -> None:
    """Answer every query of an annotation file.

    ANNOTATIONS is a benchmark's file, JSON Lines or CSV. The answers are written in the submission
    format of QVHighlights.
    """
    from vidspan.api.predicting import predict_file

    count = predict_file(annotations, out, progress=on_standard_error(), **settings)
    print(printable(f"Wrote {counted(count, 'prediction')} to {out}."), file=sys.stderr)
