"""Runs the application with Uvicorn."""

import socket
from collections.abc import Callable, Sequence

import uvicorn

from vidspan.core.errors import VidspanError, reason
from vidspan.web import tokens
from vidspan.web.app import application
from vidspan.web.guard import Access, is_loopback
from vidspan.web.state.app_state import AppState, Settings

_SHUTDOWN_SECONDS = 3  # a browser keeps a paused video's connection open for ever


def access_for(host: str, *, names: Sequence[str], token: str | None, no_token: bool) -> Access:
    """Checks the options on who may use a server. With no token given, it has the saved one."""
    if no_token:
        if token is not None:
            raise VidspanError("--no-token cannot be used with --token or VIDSPAN_TOKEN.")
        # Other host names imply a proxy that forwards remote requests.
        if names or not is_loopback(host):
            raise VidspanError(
                "--no-token is only for a loopback --host, without --allow-host, as other machines "
                "could use this server. Leave it out."
            )
        return Access(host=host)
    if token is not None and not tokens.is_valid(token):
        raise VidspanError("A token has 8 or more letters, digits, dots, dashes or underscores.")
    return Access(host=host, token=token or tokens.lasting_token(), names=names)


def serve(settings: Settings, access: Access, port: int, on_ready: Callable[[str], None]) -> None:
    """Serves until interrupted. `on_ready` is called with the page's URL, without the token."""
    host = access.host
    with _listen(host, port) as listener:
        app = application(AppState(settings), access)
        shown = socket.gethostname() if host in ("0.0.0.0", "::") else host
        address = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/"
        on_ready(address)
        server_for(app).run([listener])


def server_for(app: object) -> uvicorn.Server:
    # No log of requests, which would hold the token and what people search for.
    config = uvicorn.Config(
        app,  # type: ignore[arg-type]
        log_config=None,  # the default closes every log handler in the process
        log_level="warning",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        raise VidspanError(
            f"Cannot listen on {host}, port {port} ({reason(error).partition(' (')[0]}). "
            "Give another --port or --host."
        ) from error
    # Its connections inherit this. Without it, a short answer may wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
