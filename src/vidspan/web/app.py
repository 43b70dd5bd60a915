"""The application: routes, errors and the page, behind the guard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from vidspan.core.errors import ConflictError, NotFoundError, VidspanError, printable, reason
from vidspan.web.dependencies import ThreadPools
from vidspan.web.guard import Access, Guard
from vidspan.web.routes import exports, jobs, labels, library, media, models, search, selects
from vidspan.web.schemas.common import Problem
from vidspan.web.state import query_images
from vidspan.web.state.app_state import AppState

_PAGE = Path(__file__).with_name("page")
_STATUSES: dict[type, int] = {NotFoundError: 404, ConflictError: 409}
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": meaning}
    for status, meaning in {
        400: "The request is invalid.",
        401: "The token is missing or wrong.",
        403: "The Host or the Origin is not this server's.",
        404: "The resource does not exist.",
        409: "The change rests on something that has changed since, or contradicts it.",
        413: "The body is too large.",
        422: "A value has the wrong type or range.",
    }.items()
}


class _Page(StaticFiles):
    def file_response(self, *arguments: Any, **settings: Any) -> Any:
        response = super().file_response(*arguments, **settings)
        response.headers["Cache-Control"] = "no-cache"  # or an upgrade would mix old and new
        if isinstance(response, FileResponse) and str(response.path).endswith(".js"):
            response.headers["Content-Type"] = "text/javascript"  # Windows may say otherwise
        return response


def application(state: AppState, access: Access) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.vidspan, app.state.pools = state, ThreadPools()
        state.start()
        try:
            yield
        finally:
            state.close()

    app = FastAPI(
        title="vidspan",
        version=version("vidspan"),
        description="Times are seconds as a player shows them. Send the server's token "
        "as `Authorization: Bearer TOKEN`.",
        docs_url=None,  # these two pages load their scripts from the network
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    for subject in (library, search, media, labels, selects, exports, jobs, models):
        app.include_router(subject.router, prefix="/api", responses=_PROBLEMS)
    page = _Page(directory=_PAGE)
    app.mount("/page", page)

    @app.get("/", include_in_schema=False)
    async def index(request: Request) -> Any:
        return await page.get_response("index.html", request.scope)

    for kind in (VidspanError, OSError, ClientDisconnect, RequestValidationError):
        app.add_exception_handler(kind, _error_response)
    limits = {"/api/videos": state.settings.upload_limit, "/api/pictures": query_images.MAX_BYTES}
    app.add_middleware(Guard, access=access, limits=limits)
    return app


def _error_response(request: Request, error: Exception) -> JSONResponse:
    status, message = _STATUSES.get(type(error), 400), str(error)
    if isinstance(error, RequestValidationError):
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())
        status, message = 422, " ".join(problems)
    elif isinstance(error, OSError):
        status, message = 507, f"The server had a disk error ({reason(error)})."
    return JSONResponse({"detail": printable(message)}, status)
