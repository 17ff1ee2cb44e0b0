"""HTTP requests -> calls through the gateway, with the keys, limits and metrics of gRPC."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import cached_property
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.dependencies.utils import get_flat_params
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import Message

from texsim.errors import Cancelled, InvalidArgument, TexsimError
from texsim.wire import MAX_IMAGE_BYTES, METHODS
from texsim_server.api.gateway import Gateway
from texsim_server.console.errors import as_invalid_argument, error_response
from texsim_server.serving.admission import reserve

MAX_JSON_BYTES = 16 * 2**20

# As `openapi_extra`, marks a route whose body is a file.
TAKES_FILE = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


async def _gateway(request: Request) -> Gateway:
    gateway: Gateway = request.app.state.gateway
    return gateway


async def _content(request: Request) -> bytes:
    content = await request.body()
    if not content or request.headers.get("content-type", "").startswith("multipart/"):
        raise InvalidArgument("send the file itself as the body: curl --data-binary @FILE")
    return content


Api = Annotated[Gateway, Depends(_gateway)]
File = Annotated[bytes, Depends(_content)]


def api_router(prefix: str = "") -> APIRouter:
    return APIRouter(prefix=prefix, route_class=CallRoute)


class CallRoute(APIRoute):
    """A route whose `name` is that of its gRPC call, or a new one if gRPC has no such call."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def serve(request: Request) -> Response:
            gateway = await _gateway(request)
            leaving: asyncio.Future[Message] = asyncio.Future()
            try:
                gateway.authorize(self._rights(request), request.headers.get("authorization", ""))
                with gateway.serving(self.name, lambda: not leaving.done()):
                    self._check_parameters(request)
                    received = await self._received(request)
                    leaving = asyncio.ensure_future(request.receive())  # all that can follow a body
                    try:
                        return await handle(received)
                    except RequestValidationError as error:
                        raise as_invalid_argument(error) from None
            except TexsimError as error:
                return error_response(error)
            finally:
                leaving.cancel()

        return serve

    def _rights(self, request: Request) -> str:
        """The gRPC call that a key must be allowed to make."""
        if self.name in METHODS:
            return self.name
        return "GetTruth" if request.method == "GET" else "CreateTruth"

    @cached_property
    def _parameters(self) -> set[str]:
        return {field.alias for field in get_flat_params(self.dependant)}

    def _check_parameters(self, request: Request) -> None:
        """The framework ignores unknown names, so a mistyped filter would pass for no filter."""
        if unknown := request.query_params.keys() - self._parameters:
            names = ", ".join(sorted(self._parameters - request.path_params.keys())) or "none"
            raise InvalidArgument(f"there is no parameter {min(unknown)!r}; there are: {names}")

    async def _received(self, request: Request) -> Request:
        """The request with its body read, unless that is too long."""
        takes_file = self.openapi_extra == TAKES_FILE
        limit = MAX_IMAGE_BYTES if takes_file else MAX_JSON_BYTES
        count = 0

        def make_room(size: int) -> None:
            if size > limit:
                raise InvalidArgument(f"the request is over the limit of {limit >> 20} MiB")
            reserve(size)

        async def receive() -> Message:
            nonlocal count
            message = await request.receive()
            count += len(message.get("body", b""))
            make_room(count)
            return message

        make_room(int(request.headers.get("content-length", 0)))
        received = Request(request.scope, receive)
        try:
            body = await received.body()
        except ClientDisconnect:
            raise Cancelled("the client went away") from None
        if body and self.body_field:
            content_type = request.headers.get("content-type", "")
            _check_json(body, content_type, self.body_field.field_info.annotation)
        return received


def _check_json(body: bytes, content_type: str, shape: Any) -> None:
    """Stricter than the framework, which lets unknown fields and half a surrogate pair through."""
    if not content_type.lower().startswith("application/json"):
        raise InvalidArgument("send JSON, with the header Content-Type: application/json")
    try:
        TypeAdapter(shape).validate_json(body, extra="forbid")
    except ValidationError as error:
        raise as_invalid_argument(error) from None
