"""The `vidspan` program: its commands, and how it reports warnings and errors."""

import atexit
import gc
import io
import sys
import traceback
import warnings
from typing import NoReturn

import click

from vidspan.cli.evaluate import evaluate
from vidspan.cli.export import export
from vidspan.cli.extract import extract
from vidspan.cli.find import find
from vidspan.cli.highlights import highlights
from vidspan.cli.library import forget, index, prune, status
from vidspan.cli.mcp import mcp
from vidspan.cli.predict import predict
from vidspan.cli.serve import serve
from vidspan.cli.tables import say
from vidspan.cli.train import train
from vidspan.core.errors import VidspanError, VidspanWarning, reason

_ERROR = 2  # the exit status; 1 means no match, as in grep
_INTERRUPTED = 130  # as shells report Ctrl-C
_SEARCH_COMMANDS = [find, index, status, forget, prune, serve, mcp, highlights, export]
_MODEL_COMMANDS = [extract, train, predict, evaluate]


@click.group(
    commands=_SEARCH_COMMANDS + _MODEL_COMMANDS, context_settings={"max_content_width": 100}
)
@click.version_option(package_name="vidspan", message="vidspan %(version)s")
def app() -> None:
    """Find the moment in a video that a sentence describes."""


def main(arguments: list[str] | None = None) -> None:
    # Imports make many objects and no garbage. Looking for it takes a tenth of a search's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for consoles that lack some letters
    with warnings.catch_warnings():
        warnings.simplefilter("always", VidspanWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        try:
            # Click's standalone mode would exit 1 on Ctrl-C, which means no match.
            sys.exit(app(arguments, prog_name="vidspan", standalone_mode=False) or 0)
        except click.Abort:
            sys.exit(_INTERRUPTED)
        except click.ClickException as error:
            error.show()
            sys.exit(_ERROR)
        except VidspanError as error:
            _fail(str(error))
        except OSError as error:
            _fail(f"{error.filename}: {reason(error)}." if error.filename else f"{reason(error)}.")
        except Exception:  # Python's own status for this, 1, would be taken for "no match"
            traceback.print_exc()
            _fail("This is a bug in vidspan. Please report it, with the lines above.")


def _fail(message: str) -> NoReturn:
    say(f"error: {message}")
    sys.exit(_ERROR)
