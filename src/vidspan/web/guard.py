"""What a request must pass before any route sees it. `docs/serve.md` gives the reasons."""

import ipaddress
import secrets
import socket
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_COOKIE = "vidspan_token"
_MOST_JSON_BYTES = 2**20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"  # that the server listens on
    token: str | None = None
    names: Collection[str] = ()  # further ones by which it may be reached

    def __post_init__(self) -> None:
        assert self.token or is_loopback(self.host)

    def answers_to(self, host: str) -> bool:
        """A stranger's page can point its own name at this machine, but it cannot be an address."""
        if is_loopback(host) or host in (name.lower() for name in self.names):
            return True
        own = socket.gethostname().lower()
        is_own = bool(_address(host)) or host in (own, f"{own}.local", self.host.lower())
        return is_own and not is_loopback(self.host)


class Guard:
    def __init__(self, app: ASGIApp, access: Access, limits: Mapping[str, int]) -> None:
        """`limits` has the most bytes that may be sent to each path, if not the usual."""
        self._app, self._access, self._limits = app, access, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit, received = self._limits.get(scope["path"], _MOST_JSON_BYTES), 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limit:
                raise HTTPException(413, _too_large(limit))
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answering = self._instead(Request(scope), limit) or self._app
        return await answering(scope, counting, with_headers)

    def _instead(self, request: Request, limit: int) -> Response | None:
        headers, token = request.headers, self._access.token
        host, is_page = headers.get("host", "").lower(), request.scope["path"] == "/"
        if not self._access.answers_to(_host_name(host)):
            return _refusal(403, "This server does not go by that name. Add it with --allow-host.")
        is_foreign = headers.get("origin", f"//{host}").lower().partition("//")[2] != host
        # Browsers send no Origin for pictures and videos. A link to the page itself is harmless.
        is_foreign |= (
            headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not is_page
        )
        if is_foreign:
            return _refusal(403, "Other sites' pages may not use this server.")
        if token and is_page and _is_same(request.query_params.get("token", ""), token):
            response = RedirectResponse("./", 303)  # which takes the token out of the address
            response.set_cookie(_cookie(request), token, httponly=True, samesite="lax")
            return response
        given = (
            headers.get("authorization", "").removeprefix("Bearer "),
            request.cookies.get(_cookie(request), ""),
        )
        if token and not any(_is_same(own, token) for own in given):
            message = "This needs the token. Open the address that `vidspan serve` printed."
            return _refusal(401, message, {"WWW-Authenticate": "Bearer"})
        length = headers.get("content-length", "")
        return (
            _refusal(413, _too_large(limit)) if length.isdecimal() and int(length) > limit else None
        )


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _host_name(header: str) -> str:
    try:
        parts = urlsplit(f"//{header}")
    except ValueError:
        return ""
    return parts.hostname or "" if parts.netloc == header and "@" not in header else ""


def _cookie(request: Request) -> str:
    """Browsers share cookies between a machine's ports."""
    return f"{_COOKIE}_{(request.scope.get('server') or ('', 0))[1]}"


def _is_same(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())


def _too_large(limit: int) -> str:
    return f"This is over the limit of {limit / 1e6:,.0f} MB."


def _refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return JSONResponse({"detail": message}, status, headers)
