"""`vidspan predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from vidspan.cli.options import EncoderName, Model
from vidspan.core.errors import printable
from vidspan.core.progress import on_standard_error


def predict(
    annotations: Annotated[
        Path, typer.Argument(metavar="ANNOTATIONS", help="A benchmark's file, JSON Lines or CSV.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the predictions.")],
    videos: Annotated[Path | None, typer.Option(metavar="DIR", help="The videos' folder.")] = None,
    features: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Or a folder of the features that the model reads."),
    ] = None,
    model: Model = None,
    encoder: EncoderName = None,
) -> None:
    """Answer every query of an annotation file, in the submission format of QVHighlights."""
    from vidspan.api.predicting import predict_file

    count = predict_file(
        annotations,
        out,
        videos=videos,
        features=features,
        model=model,
        encoder=encoder,
        progress=on_standard_error(),
    )
    print(printable(f"Wrote {count} prediction{'s' * (count != 1)} to {out}."), file=sys.stderr)
