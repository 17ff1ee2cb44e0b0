"""The routes that the .proto files declare, served through the gateway as gRPC's calls are."""

import asyncio
from functools import partial
from typing import Any

from pydantic_core import from_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Message

from texsim.errors import Cancelled, InvalidArgument, PermissionDenied, TexsimError
from texsim.v1 import options_pb2
from texsim.wire import MAX_IMAGE_BYTES, METHODS, Method
from texsim_server.api.gateway import Gateway, Serving
from texsim_server.console.parameters import Parameters
from texsim_server.console.responses import error_response, response_of
from texsim_server.serving.access import bearer_key

MAX_JSON_BYTES = 16 * 2**20
SILENCE_SECONDS = 60  # a body that stops for this long has lost its client
KEY_PARAMETER = "api_key"  # for an <img>, which cannot send a header


class CallRoute(Route):
    def __init__(self, gateway: Gateway, call: Method, declared: options_pb2.Route) -> None:
        self.verb = str(declared.WhichOneof("path"))
        super().__init__(f"/api{getattr(declared, self.verb)}", self._serve, methods=[self.verb])
        self.call = call
        self.declared = declared
        self.parameters = Parameters(call, declared.file)
        self._gateway = gateway

    async def _serve(self, request: Request) -> Response:
        leaving: asyncio.Future[Message] = asyncio.Future()
        try:
            key = self._key(request)
            begin = partial(Serving, self._gateway, self.call, key, lambda: not leaving.done())
            # A participant's token is looked up in the store, which must not hold up the loop.
            serving = await run_in_threadpool(begin) if self.call.for_participants else begin()
            with serving:
                body = await self._body(request, serving)
                leaving = asyncio.ensure_future(request.receive())  # all that can follow a body
                return await run_in_threadpool(self._answer, request, body, serving)
        except TexsimError as error:
            return error_response(error)
        finally:
            leaving.cancel()

    def _key(self, request: Request) -> str:
        key, access = request.query_params.get(KEY_PARAMETER), self._gateway.service.access
        if key and not (access.is_open or access.search_key(key)):
            raise PermissionDenied(f"{KEY_PARAMETER} takes only a search key, as URLs are logged")
        return key or bearer_key(request.headers.get("authorization", ""))

    async def _body(self, request: Request, serving: Serving) -> bytes:
        limit = MAX_IMAGE_BYTES if self.declared.file else MAX_JSON_BYTES
        size = int(request.headers.get("content-length", 0))
        body, chunks = bytearray(), request.stream()
        while size <= limit:
            serving.expect(size)
            try:
                async with asyncio.timeout(SILENCE_SECONDS):
                    chunk = await anext(chunks)
            except (ClientDisconnect, TimeoutError):
                raise Cancelled("the client went away") from None
            if not chunk:
                return bytes(body)
            body += chunk
            size = max(size, len(body))
        raise InvalidArgument(f"the request is over the limit of {limit >> 20} MiB")

    def _answer(self, request: Request, body: bytes, serving: Serving) -> Response:
        given = [entry for entry in request.query_params.multi_items() if entry[0] != KEY_PARAMETER]
        given += request.path_params.items()
        if "known_version" in self.parameters.paths and "if-none-match" in request.headers:
            given.append(("known_version", request.headers["if-none-match"].strip('W/"')))
        media_type = request.headers.get("content-type", "").lower()
        if self.declared.file and (not body or media_type.startswith("multipart/")):
            raise InvalidArgument("send the file itself as the body: curl --data-binary @FILE")
        fields = _json_object(body, media_type) if body and not self.declared.file else {}
        result = serving.run(iter([self.parameters.request(given, fields, body)]))
        return response_of(getattr(result, self.declared.reply) if self.declared.reply else result)


def call_routes(gateway: Gateway) -> list[CallRoute]:
    return [
        CallRoute(gateway, method, declared)
        for method in METHODS.values()
        if method.shape == "unary_unary"
        for declared in method.routes or [options_pb2.Route(post=f"/{method.name}")]
    ]


def _json_object(body: bytes, media_type: str) -> dict[str, Any]:
    if not media_type.startswith("application/json"):
        raise InvalidArgument("send JSON, with the header Content-Type: application/json")
    try:
        fields = from_json(body)
    except ValueError as error:
        raise InvalidArgument(f"the body is not JSON: {error}") from None
    if not isinstance(fields, dict):
        raise InvalidArgument("the body must be a JSON object")
    return fields
