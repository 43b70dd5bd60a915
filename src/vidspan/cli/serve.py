"""`vidspan serve`."""

import math
import os
import stat
import sys
from typing import Any

import click

from vidspan.cli import options
from vidspan.core.errors import VidspanError, needs_extra
from vidspan.core.permissions import is_open_to_others


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8642,
    show_default=True,
    metavar="N",
    help="0 picks a free port.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--token",
    envvar="VIDSPAN_TOKEN",
    show_envvar=True,
    help="The access token, in place of the saved one. Other accounts see this option in `ps`.",
)
@click.option(
    "--no-token", is_flag=True, help="Let in every account on this machine. For loopback only."
)
@click.option(
    "--allow-host", "names", metavar="NAME", multiple=True, help="Another host name to accept."
)
@click.option(
    "--model",
    "models",
    metavar="MODEL",
    multiple=True,
    help="A model to offer. The first is the default.",
)
@options.verify
@options.verify_model
@options.encoder
@options.device
@options.quality
@options.read_text
@options.listen
@options.stores
@click.option(
    "--labels",
    type=options.PATH,
    metavar="FILE",
    help="Where labels are kept.",
    show_default="in the library",
)
@click.option(
    "--upload-limit",
    default=10_000.0,
    show_default=True,
    metavar="MB",
    help="The maximum size of an uploaded video.",
)
@click.option(
    "--watch/--no-watch", default=True, show_default=True, help="Index files as they change."
)
def serve(
    host: str,
    port: int,
    token: str | None,
    no_token: bool,
    names: tuple[str, ...],
    upload_limit: float,
    **settings: Any,
) -> None:
    """Search, watch, correct and export in a browser.

    Each PATH is a video or a folder, and is indexed while the page is in use. With none, all that
    is indexed is offered.
    """
    if not 0 <= upload_limit < math.inf:
        raise VidspanError(f"The upload limit is {upload_limit:g} MB. Give 0 or more.")
    with needs_extra("serve"):
        from vidspan.web import server, tokens
        from vidspan.web.state.app_state import Settings

    access = server.access_for(host, names=names, token=token, no_token=no_token)

    def announce(address: str) -> None:
        remark = "Ctrl-C stops the server."
        if access.token and _is_output_a_public_file():
            address += "?token=TOKEN"
            source = "the one that you gave" if token else f"in {tokens.token_file()}"
            remark = f"Other accounts may read this log, so TOKEN is not shown. It is {source}."
        elif access.token:
            address += f"?token={access.token}"
        print(f"Open {address} in a browser. {remark}", flush=True)

    config = Settings(upload_limit=round(upload_limit * 1e6), **settings)
    server.serve(config, access, port=port, on_ready=announce)


def _is_output_a_public_file() -> bool:
    try:
        status = os.fstat(sys.stdout.fileno())
    except OSError:  # it is captured in memory
        return False
    return stat.S_ISREG(status.st_mode) and is_open_to_others(status)
