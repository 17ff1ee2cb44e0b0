"""gRPC messages -> calls of the API, and back. Nothing else happens here."""

from collections.abc import Callable, Iterator
from typing import Any, get_args, get_type_hints

import grpc

from texsim_client import wire
from texsim_client.errors import Cancelled, TexsimError
from texsim_server.api.gateway import Gateway

Context = grpc.ServicerContext
HEALTH = "/grpc.health.v1.Health/"


def add_handlers(server: grpc.Server, gateway: Gateway) -> list[str]:
    """Serve every call that the .proto files declare. Gives the names of the services."""
    services: dict[str, dict[str, Any]] = {}
    for method in wire.METHODS.values():
        services.setdefault(method.service, {})[method.name] = _handler(gateway, method)
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(*service) for service in services.items()]
    )
    return list(services)


def _handler(gateway: Gateway, method: wire.Method) -> Any:
    call = _caller(gateway.function(method.name), method)

    def unary(request: Any, context: Context) -> Any:
        try:
            with gateway.serving(method.name, context.is_active):
                return method.response(**(wire.plain(call(request)) or {}))
        except TexsimError as error:
            _abort(context, error)

    def streaming(request: Any, context: Context) -> Iterator[Any]:
        try:
            with gateway.serving(method.name, context.is_active):
                for result in call(request):
                    yield method.response(**wire.plain(result))
        except TexsimError as error:
            _abort(context, error)

    return getattr(grpc, f"{method.shape}_rpc_method_handler")(
        streaming if method.streams_responses else unary,
        method.request.FromString,
        method.response.SerializeToString,
    )


def _caller(function: Callable[..., Any], method: wire.Method) -> Callable[[Any], Any]:
    """Its parameters name the request's fields, or it takes one iterator of request dataclasses."""
    hints = get_type_hints(function)
    del hints["return"]
    message = method.request.DESCRIPTOR
    if method.streams_requests:
        (stream,) = hints.values()
        read = wire.reader(get_args(stream)[0], message)
        return lambda requests: function(_read_all(read, requests))
    readers = [wire.field_reader(name, hint, message) for name, hint in hints.items()]
    return lambda request: function(*[read(request) for read in readers])


def _read_all(read: wire.Reader, requests: Iterator[Any]) -> Iterator[Any]:
    try:
        yield from map(read, requests)
    except grpc.RpcError:
        raise Cancelled("the client went away") from None


def _abort(context: Context, error: TexsimError) -> None:
    context.abort(grpc.StatusCode[error.code], str(error))


class KeyCheck(grpc.ServerInterceptor):
    """Refuses a call without a good key before its request is read. Health needs no key."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._names = {method.path: method.name for method in wire.METHODS.values()}

    def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        path = handler_call_details.method
        authorization = dict(handler_call_details.invocation_metadata).get("authorization", "")
        try:
            if path in self._names:
                self._gateway.authorize(self._names[path], authorization)
            elif not path.startswith(HEALTH):
                self._gateway.service.access.check(authorization, writes=False)
        except TexsimError as error:
            refusal = error
            return grpc.stream_unary_rpc_method_handler(lambda _, context: _abort(context, refusal))
        return continuation(handler_call_details)
