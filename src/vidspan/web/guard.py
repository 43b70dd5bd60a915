"""Middleware that checks host, origin, token and body size. See `docs/guides/serve.md`."""

import hmac
import ipaddress
import secrets
import socket
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MAX_JSON_BYTES = 2**20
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
    names: Collection[str] = ()  # other host names to accept

    def __post_init__(self) -> None:
        assert self.token or is_loopback(self.host)

    def allows_host(self, host: str) -> bool:
        """Checks a Host header against DNS rebinding, which needs a name, not an IP address."""
        if is_loopback(host) or host in (name.lower() for name in self.names):
            return True
        name = socket.gethostname().lower()
        is_local = bool(_address(host)) or host in (name, f"{name}.local", self.host.lower())
        return is_local and not is_loopback(self.host)


class Guard:
    def __init__(self, app: ASGIApp, access: Access, limits: Mapping[str, int]) -> None:
        """`limits` maps paths to their maximum body size in bytes, if it is not the default."""
        self._app, self._access, self._limits = app, access, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit, received = self._limits.get(scope["path"], _MAX_JSON_BYTES), 0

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

        handler = self._intercept(Request(scope), limit) or self._app
        return await handler(scope, counting, with_headers)

    def _intercept(self, request: Request, limit: int) -> Response | None:
        headers, token = request.headers, self._access.token
        host, is_page = headers.get("host", "").lower(), request.scope["path"] == "/"
        if not self._access.allows_host(_host_name(host)):
            return _refusal(403, "This host name is not allowed. Add it with --allow-host.")
        is_foreign = headers.get("origin", f"//{host}").lower().partition("//")[2] != host
        # Browsers send no Origin for images and videos. A link to the page itself is harmless.
        is_cross_site = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if is_foreign or (is_cross_site and not is_page):
            return _refusal(403, "Other sites' pages may not use this server.")
        if token and is_page and _is_same(request.query_params.get("token", ""), token):
            response = RedirectResponse("./", 303)  # which takes the token out of the address
            cookie = _cookie(request, token)
            response.set_cookie(cookie.name, cookie.value, httponly=True, samesite="lax")
            return response
        if token and not _is_authorised(request, token):
            message = "This needs the token. Open the address that `vidspan serve` printed."
            return _refusal(401, message, {"WWW-Authenticate": "Bearer"})
        length = headers.get("content-length", "")
        is_too_large = length.isdecimal() and int(length) > limit
        return _refusal(413, _too_large(limit)) if is_too_large else None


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


class _Cookie(NamedTuple):
    name: str
    value: str


def _cookie(request: Request, token: str) -> _Cookie:
    """Returns the cookie that stands for the token at this port.

    Browsers send a host's cookies to all of its ports, so it does not hold the token itself. Its
    name depends on the token too, as the servers in two containers may have the same port.
    """
    _, port = request.scope.get("server") or ("", 0)
    digest = hmac.new(token.encode(), f"cookie for port {port}".encode(), "sha256").hexdigest()
    return _Cookie(name=f"vidspan_{digest[:16]}", value=digest[16:])


def _is_authorised(request: Request, token: str) -> bool:
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    cookie = _cookie(request, token)
    return _is_same(bearer, token) or _is_same(request.cookies.get(cookie.name, ""), cookie.value)


def _is_same(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())


def _too_large(limit: int) -> str:
    return f"This is over the limit of {limit / 1e6:,.0f} MB."


def _refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return JSONResponse({"detail": message}, status, headers)
