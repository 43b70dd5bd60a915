"""Runs the application with Uvicorn."""

import re
import secrets
import socket
from collections.abc import Callable, Sequence

import uvicorn

from vidspan.api.serving.app_state import AppState, Settings
from vidspan.core.errors import VidspanError, reason
from vidspan.web.app import application
from vidspan.web.guard import Access, is_loopback

_SHUTDOWN_SECONDS = 3  # a browser keeps a paused video's connection open for ever


def serve(
    settings: Settings,
    host: str,
    port: int,
    token: str | None,
    names: Sequence[str],
    on_ready: Callable[[str], None],
) -> None:
    """Serves until interrupted. `on_ready` is called with the URL to open."""
    if token is not None and not re.fullmatch(r"[\w.~-]{8,}", token, re.ASCII):
        raise VidspanError("A token has 8 or more letters, digits, dots, dashes or underscores.")
    # Other host names imply a proxy that forwards remote requests.
    is_private = is_loopback(host) and not names
    token = token or (None if is_private else secrets.token_urlsafe(24))
    with _listen(host, port) as listener:
        app = application(AppState(settings), Access(host, token, names))
        shown = socket.gethostname() if host in ("0.0.0.0", "::") else host
        address = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/"
        on_ready(address + f"?token={token}" * bool(token))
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
