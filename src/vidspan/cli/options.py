"""Options that several commands share."""

from typing import Annotated

import typer

Model = Annotated[
    str | None, typer.Option(help="The grounder, or a run's folder.", show_default="similarity")
]
EncoderName = Annotated[
    str | None,
    typer.Option(
        "--encoder",
        help="A CLIP-like transformers model, by name or folder.",
        show_default="SigLIP 2",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
