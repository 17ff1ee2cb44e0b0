"""The web application: the page, the JSON API and the metrics."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from anyio.to_thread import current_default_thread_limiter
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from texsim.errors import NotFound, TexsimError
from texsim_server.api.gateway import Gateway
from texsim_server.console.calls import call_routes
from texsim_server.console.guard import Guard
from texsim_server.console.openapi import describe
from texsim_server.console.responses import error_response, response_of
from texsim_server.serving.access import bearer_key

STATIC = Path(__file__).with_name("static")
SPARE_THREADS = 4  # for the page's files and the metrics, when every call is busy


def create_app(gateway: Gateway) -> ASGIApp:
    service = gateway.service
    calls = call_routes(gateway)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        current_default_thread_limiter().total_tokens = service.settings.max_calls + SPARE_THREADS
        yield

    def for_readers(respond: Callable[[], Response]) -> Callable[[Request], Response]:
        def serve(request: Request) -> Response:
            key = bearer_key(request.headers.get("authorization", ""))
            try:
                service.access.check(key, writes=False)
            except TexsimError as error:
                return error_response(error)
            return respond()

        return serve

    def metrics() -> Response:
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    routes = [
        *calls,
        Route("/api/openapi.json", for_readers(lambda: response_of(describe(calls)))),
        Route("/metrics", for_readers(metrics)),
        Route("/", lambda _: FileResponse(STATIC / "index.html")),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
    handlers = dict.fromkeys([404, 405], _no_such_route)
    app = Starlette(routes=routes, exception_handlers=handlers, lifespan=lifespan)
    app.router.redirect_slashes = False
    return Guard(app, calls, service.access.is_open, service.settings.allow_origins)


async def _no_such_route(request: Request, error: Exception) -> Response:
    message = f"there is no such route for {request.method}: /api/openapi.json lists them"
    return error_response(NotFound(message))
