"""gRPC messages -> calls of the API, and back. Nothing else happens here."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, get_args, get_type_hints

import grpc
from google.protobuf.message import DecodeError

from texsim import wire
from texsim.errors import Cancelled, InvalidArgument, TexsimError
from texsim.wire import SIZE_HEADER, SMALL_BYTES
from texsim_server.api.gateway import Gateway
from texsim_server.serving import limits
from texsim_server.serving.admission import Call

Context = grpc.ServicerContext
HEALTH = "/grpc.health.v1.Health/"
HELD_BY_A_STREAM = 2  # requests: one being committed, and the next
BATCHES = ("items", "queries", "ids")


def add_handlers(server: grpc.Server, gateway: Gateway, threads: ThreadPoolExecutor) -> list[str]:
    """Serve every call that the .proto files declare. Gives the names of the services."""
    services: dict[str, dict[str, Any]] = {}
    for method in wire.METHODS.values():
        services.setdefault(method.service, {})[method.name] = _handler(gateway, method, threads)
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(*service) for service in services.items()]
    )
    return list(services)


def _handler(gateway: Gateway, method: wire.Method, threads: ThreadPoolExecutor) -> Any:
    """Every call is served as a stream of requests, so that none is read before it is admitted."""
    run = _caller(gateway.function(method.name), method)

    def unary(sent: Iterator[bytes], context: Context) -> Any:
        try:
            with gateway.serving(method.name, context.is_active) as call:
                return _encoded(method, run(_Requests(method, sent, context, call)))
        except TexsimError as error:
            _abort(context, error)

    def streaming(sent: Iterator[bytes], context: Context) -> Iterator[bytes]:
        try:
            with gateway.serving(method.name, context.is_active) as call:
                for result in run(_Requests(method, sent, context, call)):
                    yield _encoded(method, result)
        except TexsimError as error:
            _abort(context, error)

    behaviour: Any = streaming if method.streams_responses else unary
    behaviour.experimental_thread_pool = threads
    if method.streams_responses:
        return grpc.stream_stream_rpc_method_handler(behaviour)
    return grpc.stream_unary_rpc_method_handler(behaviour)


def _encoded(method: wire.Method, result: Any) -> bytes:
    content: bytes = method.response(**(wire.plain(result) or {})).SerializeToString()
    return content


def _caller(function: Callable[..., Any], method: wire.Method) -> Callable[[Iterator[Any]], Any]:
    """Its parameters name the request's fields, or it takes one iterator of request dataclasses."""
    hints = get_type_hints(function)
    del hints["return"]
    message = method.request.DESCRIPTOR
    if method.streams_requests:
        (stream,) = hints.values()
        read = wire.reader(get_args(stream)[0], message)
        return lambda requests: function(map(read, requests))
    readers = [wire.field_reader(name, hint, message) for name, hint in hints.items()]

    def arguments(request: Any) -> list[Any]:
        if request is None:
            raise InvalidArgument("the call has no request")
        return [read(request) for read in readers]

    return lambda requests: function(*arguments(next(requests, None)))


class _Requests:
    """A call's messages. It keeps no reference to one, so that a large one is freed early."""

    def __init__(
        self, method: wire.Method, sent: Iterator[bytes], context: Context, call: Call
    ) -> None:
        self._method = method
        self._sent = sent
        self._call = call
        self._held = HELD_BY_A_STREAM if method.streams_requests else 1
        for key, value in context.invocation_metadata():
            if key == SIZE_HEADER and value.isdigit() and len(value) < 20:
                call.reserve(self._held * int(value), wait=True)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        try:
            content = next(self._sent)
        except grpc.RpcError as error:
            error.__traceback__ = None  # gRPC keeps it in a cycle, which would hold our images
            raise Cancelled("the client went away") from None
        if is_large := len(content) > SMALL_BYTES:
            self._call.reserve(self._held * len(content))
        try:
            request = self._method.request.FromString(content)
        except DecodeError as error:
            raise InvalidArgument(f"the request cannot be read: {error}") from None
        # The API checks these too, but only after each element has become a dataclass.
        for name in BATCHES if is_large else ():
            limits.check_count(getattr(request, name, ()), name)
        return request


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
