"""Options that several commands share."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from vidspan.core.quality import Quality
from vidspan.models.config import DEFAULT_MODEL

PATH = click.Path(readable=False, path_type=Path)  # whoever opens it gives a better message


class _Time(click.ParamType[float]):
    name = "time"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        from vidspan.datasets.text_files import BadValueError
        from vidspan.datasets.times import parse_time

        try:
            return parse_time(str(value), {"."})
        except BadValueError as error:
            self.fail(f"{error}.", param, ctx)


TIME = _Time()  # seconds, or as in 1:23.5

model = click.option(
    "--model", help="demaformer, msdetr, similarity, or a run's folder.", show_default=DEFAULT_MODEL
)
encoder = click.option(
    "--encoder",
    help="A CLIP-like transformers model, by name or folder.",
    show_default="the model's own, or SigLIP 2",
)
quality_option = partial(
    click.option,
    "--quality",
    type=click.Choice(Quality, case_sensitive=False),
    help="How many frames are encoded.",
)
quality = quality_option(show_default="the best that is stored, or else balanced")
min_score = click.option(
    "--min-score",
    type=float,
    help="Leave out moments that score less.",
    show_default="the model's own",
)
ray = click.option(
    "--ray", metavar="ADDRESS", help="Encode on this Ray cluster: HOST:PORT or auto."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
