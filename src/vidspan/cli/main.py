"""The `vidspan` program: its commands, and how it reports warnings and errors."""

import io
import sys
import traceback
import warnings
from typing import Annotated, NoReturn

import typer

from vidspan.cli.evaluate import evaluate
from vidspan.cli.find import find
from vidspan.cli.predict import predict
from vidspan.cli.train import train
from vidspan.core.errors import VidspanError, VidspanWarning, printable, reason

_ERROR = 2  # the exit status; 1 means no match, as in grep

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (find, train, predict, evaluate):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"vidspan {version('vidspan')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find the moment in a video that a sentence describes."""


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for consoles that lack some letters
    with warnings.catch_warnings():
        warnings.simplefilter("always", VidspanWarning)
        warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
        try:
            app(arguments, prog_name="vidspan")
        except VidspanError as error:
            _fail(str(error))
        except OSError as error:
            _fail(f"{error.filename}: {reason(error)}." if error.filename else f"{reason(error)}.")
        except Exception:  # Python's own status for this, 1, would be taken for "no match"
            traceback.print_exc()
            _fail("This is a fault in vidspan. Please report it, with the lines above.")


def _say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def _fail(message: str) -> NoReturn:
    _say(f"error: {message}")
    sys.exit(_ERROR)
