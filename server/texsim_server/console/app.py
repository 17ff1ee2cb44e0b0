"""The web application: the page, the JSON API and the metrics."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from anyio.to_thread import current_default_thread_limiter
from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import ASGIApp

from texsim.errors import Failure, NotFound, TexsimError
from texsim_server.api.gateway import Gateway
from texsim_server.console.calls import api_router
from texsim_server.console.errors import error_response
from texsim_server.console.guard import Guard
from texsim_server.console.routes import collections, judging, quality, search, textures

STATIC = Path(__file__).with_name("static")
SPARE_THREADS = 4  # for the page's files and the metrics, when every call is busy


def create_app(gateway: Gateway) -> ASGIApp:
    service = gateway.service

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        current_default_thread_limiter().total_tokens = service.settings.max_calls + SPARE_THREADS
        yield

    app = FastAPI(
        title="texsim",
        version=version("texsim"),
        openapi_url=None,  # served below, behind the keys, and with no page from another host
        redirect_slashes=False,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.endpoint.__name__,
        exception_handlers={404: _no_such_route, 405: _no_such_route},
    )
    app.state.gateway = gateway

    description = api_router()

    @description.get("/openapi.json", name="Describe", include_in_schema=False)
    def describe() -> dict[str, Any]:
        return app.openapi()

    routers = [part.router for part in (search, textures, collections, quality, judging)]
    for router in (*routers, description):
        app.include_router(
            router,
            prefix="/api",
            dependencies=[Depends(HTTPBearer(auto_error=False))],  # only tells OpenAPI of the keys
            responses={"default": {"model": Failure, "description": "An error"}},
        )

    @app.get("/metrics", include_in_schema=False)
    def metrics(request: Request) -> Response:
        try:
            service.access.check(request.headers.get("authorization", ""), writes=False)
        except TexsimError as error:
            return error_response(error)
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(STATIC / "index.html")

    app.mount("/static", StaticFiles(directory=STATIC))
    return Guard(app, service.access.is_open)


async def _no_such_route(request: Request, error: Exception) -> Response:
    message = f"there is no such route for {request.method}: /api/openapi.json lists them"
    return error_response(NotFound(message))
