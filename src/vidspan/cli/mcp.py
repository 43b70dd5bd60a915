"""`vidspan mcp`."""

from pathlib import Path
from typing import Any

import click

from vidspan.cli import options
from vidspan.core.errors import needs_extra


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--export-to", type=options.PATH, metavar="DIR", help="Allow exports, into this folder only."
)
@options.model
@options.encoder
@options.device
def mcp(paths: tuple[str, ...], export_to: Path | None, **choice: Any) -> None:
    """Let an assistant search videos, over MCP.

    It talks on standard input and output. Each PATH is a video or a folder, and is kept indexed.
    Nothing else can be reached.
    """
    with needs_extra("mcp"):
        from vidspan.api.confined import ConfinedLibrary
        from vidspan.mcp_server import server_for

    with ConfinedLibrary(paths, export_to, **choice) as library:
        server_for(library).run()
