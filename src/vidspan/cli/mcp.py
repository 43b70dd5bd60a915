"""`vidspan mcp`."""

import json
import os
import signal
import sys
from pathlib import Path

import click

from vidspan.cli import options
from vidspan.core.errors import needs_extra

_CLEAN_UP_SECONDS = 2.0  # clients kill a server soon after they have asked it to end
_FOLDER_VARIABLES = ("VIDSPAN_CACHE", "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")
_OTHER_VARIABLES = (
    "VIDSPAN_DEVICE",
    "VIDSPAN_PRECISION",
    "HF_HUB_OFFLINE",
    "VIDSPAN_VERIFY",
    "VIDSPAN_VERIFY_MODEL",
    "VIDSPAN_VERIFY_TIMEOUT",
)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--export-to", type=options.PATH, metavar="DIR", help="Allow exports, into this folder only."
)
@click.option(
    "--print-config", is_flag=True, help="Print the setting that makes a client run this command."
)
@options.model
@options.verify
@options.verify_model
@options.encoder
@options.device
def mcp(
    paths: tuple[str, ...],
    export_to: Path | None,
    print_config: bool,
    model: str | None,
    encoder: str | None,
    verify: str | None,
    verify_model: str | None,
) -> None:
    """Let an assistant search videos, over MCP.

    It talks on standard input and output. Each PATH is a video or a folder, and is kept indexed.
    Nothing else can be reached.
    """
    with needs_extra("mcp"):
        from vidspan.api.confined import ConfinedLibrary
        from vidspan.mcp.tools import server_for

    library = ConfinedLibrary(
        paths, export_to, model=model, encoder=encoder, verify=verify, verify_model=verify_model
    )
    if print_config:
        given = {
            "--export-to": library.exports,
            "--model": model,
            "--encoder": encoder,
            "--verify": verify,
            "--verify-model": verify_model,
        }
        print(json.dumps(_client_setting(paths, given, library.home), indent=2))
        return
    server = server_for(library)

    def terminate(number: int, _frame: object) -> None:
        server.cancel_work(_CLEAN_UP_SECONDS)
        # The thread that reads standard input would hold up an ordinary exit.
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    signal.signal(signal.SIGTERM, terminate)
    with library:
        server.run()


def _client_setting(
    paths: tuple[str, ...], given: dict[str, Path | str | None], home: Path
) -> dict[str, object]:
    """Spells everything out, as a client chooses the working folder and drops the environment."""
    arguments = ["-m", "vidspan", "mcp", *(str(Path(path).absolute()) for path in paths)]
    for option, value in given.items():
        if value is not None:
            arguments += [option, str(Path(value).absolute() if Path(value).exists() else value)]
    environment = {"VIDSPAN_HOME": str(home)}
    for name in filter(os.environ.get, _FOLDER_VARIABLES):
        environment[name] = str(Path(os.environ[name]).expanduser().absolute())
    for name in filter(os.environ.get, _OTHER_VARIABLES):
        environment[name] = os.environ[name]
    server = {"command": sys.executable, "args": arguments, "env": environment}
    return {"mcpServers": {"vidspan": server}}
