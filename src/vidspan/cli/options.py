"""Options that several commands share."""

from pathlib import Path

import click

from vidspan.core.quality import Quality

PATH = click.Path(readable=False, path_type=Path)  # whoever opens it gives a better message

model = click.option("--model", help="The grounder, or a run's folder.", show_default="similarity")
encoder = click.option(
    "--encoder", help="A CLIP-like transformers model, by name or folder.", show_default="SigLIP 2"
)
quality = click.option(
    "--quality",
    type=click.Choice(Quality, case_sensitive=False),
    help="How many frames are encoded.",
    show_default="the best that is stored, or else balanced",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
