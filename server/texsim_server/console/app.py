"""The web application."""

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from texsim_client.errors import Unauthenticated
from texsim_server.api.gateway import Gateway


def create_app(gateway: Gateway) -> FastAPI:
    app = FastAPI(docs_url=None, redoc_url=None)

    @app.get("/metrics")
    def metrics(request: Request) -> Response:
        try:
            gateway.service.access.check(request.headers.get("authorization", ""), writes=False)
        except Unauthenticated as error:
            return Response(str(error), 401)
        page = generate_latest(gateway.service.metrics.registry)
        return Response(page, media_type=CONTENT_TYPE_LATEST)

    return app
