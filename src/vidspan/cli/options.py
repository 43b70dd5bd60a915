"""Options that several commands share."""

import os
from functools import partial
from pathlib import Path

import click

from vidspan.api.devices import check_device
from vidspan.core.device import DEVICES, VARIABLE
from vidspan.core.errors import BadValueError
from vidspan.core.quality import DEFAULT_QUALITY, Quality
from vidspan.core.times import parse_time

PATH = click.Path(readable=False, path_type=Path)  # whoever opens it gives a better message


def time(value: object) -> float:
    """Parses seconds, or a time such as 1:23.5. Click shows this function's name as TIME."""
    try:
        return parse_time(str(value), {"."})
    except BadValueError as error:
        raise click.BadParameter(f"{error}.") from None


def _choose_device(context: click.Context, _: click.Parameter, device: str | None) -> None:
    if device:
        before, os.environ[VARIABLE] = os.environ.get(VARIABLE, ""), device
        context.find_root().call_on_close(lambda: os.environ.update({VARIABLE: before}))
    if not context.resilient_parsing:  # as during shell completion
        check_device()


device = click.option(
    "--device",
    type=click.Choice(DEVICES, case_sensitive=False),
    callback=_choose_device,
    expose_value=False,
    help="Where videos are encoded and models are trained.",
    show_default=f"{VARIABLE}, or else auto",
)
model = click.option(
    "--model", help="auto, demaformer, msdetr, similarity, or a run's folder.", show_default="auto"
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
quality = quality_option(show_default=f"the best that is stored, or else {DEFAULT_QUALITY}")
read_text = click.option(
    "--read-text", is_flag=True, help="Read the text on screen, for --match written."
)
listen = click.option("--listen", is_flag=True, help="Encode the sounds, for --match heard.")
min_score = click.option(
    "--min-score",
    type=float,
    help="Leave out moments that score less.",
    show_default="the model's own",
)
verify = click.option(
    "--verify",
    metavar="[auto|off|MODEL|URL]",
    help="What takes a second look at the best moments: the built-in verifier, nothing, a "
    "transformers model, or an OpenAI-compatible server.",
    show_default="VIDSPAN_VERIFY, or else off",
)
verify_model = click.option(
    "--verify-model", metavar="NAME", help="With a server as --verify: the name of its model."
)
stores = click.option(
    "--store",
    "stores",
    type=PATH,
    metavar="DIR",
    multiple=True,
    help="Also search the library with this home. Repeatable.",
)
ray = click.option(
    "--ray", metavar="ADDRESS", help="Encode on this Ray cluster: HOST:PORT or auto."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
