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

from vidspan.core.errors import VidspanError, printable, reason
from vidspan.library.holdings import LostStreamError
from vidspan.web import pictures, schemas
from vidspan.web.guard import Access, Guard
from vidspan.web.routes import exports, labels, library, media, search
from vidspan.web.studio import Studio
from vidspan.web.working import Lanes

_PAGE = Path(__file__).with_name("page")
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.Problem, "description": meaning}
    for status, meaning in {
        400: "The request cannot be met.",
        401: "The token is missing or wrong.",
        403: "The Host or the Origin is not this server's.",
        404: "There is no such thing.",
        413: "The body is too large.",
        422: "A value is not of its kind.",
    }.items()
}


class _Page(StaticFiles):
    def file_response(self, *arguments: Any, **settings: Any) -> Any:
        response = super().file_response(*arguments, **settings)
        response.headers["Cache-Control"] = "no-cache"  # or an upgrade would mix old and new
        if isinstance(response, FileResponse) and str(response.path).endswith(".js"):
            response.headers["Content-Type"] = "text/javascript"  # Windows may say otherwise
        return response


def application(studio: Studio, access: Access) -> FastAPI:
    @asynccontextmanager
    async def running(app: FastAPI) -> AsyncIterator[None]:
        app.state.studio, app.state.lanes = studio, Lanes()
        studio.look_for_changes()
        try:
            yield
        finally:
            studio.close()

    app = FastAPI(
        title="vidspan",
        version=version("vidspan"),
        description="Times are seconds as a player shows them. If the server has a token, send it "
        "as `Authorization: Bearer TOKEN`.",
        docs_url=None,  # these two pages load their scripts from the network
        redoc_url=None,
        lifespan=running,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    for subject in (library, search, media, labels, exports):
        app.include_router(subject.router, prefix="/api", responses=_PROBLEMS)
    page = _Page(directory=_PAGE)
    app.mount("/page", page)

    @app.get("/", include_in_schema=False)
    async def index(request: Request) -> Any:
        return await page.get_response("index.html", request.scope)

    for kind in (VidspanError, LostStreamError, OSError, ClientDisconnect, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    limits = {"/api/videos": studio.settings.upload_limit, "/api/pictures": pictures.MOST_BYTES}
    app.add_middleware(Guard, access=access, limits=limits)
    return app


def _explain(request: Request, error: Exception) -> JSONResponse:
    status, message = 400, str(error)
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, own['loc']))}: {own['msg']}." for own in error.errors())
        status, message = 422, " ".join(faults)
    elif isinstance(error, LostStreamError):
        message = "What is stored of this video is damaged. Have the server look for changes."
    elif isinstance(error, OSError):
        status, message = 507, f"The server's disk failed it ({reason(error)})."
    return JSONResponse({"detail": printable(message)}, status)
