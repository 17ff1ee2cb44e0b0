"""gRPC messages -> calls of the API, and back. Nothing else happens here."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from texsim import wire
from texsim.errors import Cancelled, InvalidArgument, TexsimError
from texsim.wire import CHOICE_TRAILER, NOT_BEGUN_TRAILER, SIZE_HEADER, SMALL_BYTES
from texsim_server.api.gateway import Gateway, Serving
from texsim_server.serving import limits
from texsim_server.serving.access import Access, bearer_key
from texsim_server.serving.admission import Busy

Context = grpc.ServicerContext
HEALTH = "/grpc.health.v1.Health/"
HELD_BY_A_STREAM = 2  # requests: one being committed, and the next
MAX_CHOICE_BYTES = 1500  # clients limit the trailers, with the message, to 8 KiB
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

    def unary(sent: Iterator[bytes], context: Context) -> Any:
        headers: dict[str, Any] = dict(context.invocation_metadata())
        try:
            with Serving(gateway, method, _key(headers), context.is_active) as serving:
                return _encoded(method, serving.run(_Requests(method, sent, headers, serving)))
        except TexsimError as error:
            _abort(context, error)

    def streaming(sent: Iterator[bytes], context: Context) -> Iterator[bytes]:
        headers: dict[str, Any] = dict(context.invocation_metadata())
        try:
            with Serving(gateway, method, _key(headers), context.is_active) as serving:
                for result in serving.run(_Requests(method, sent, headers, serving)):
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


def _key(headers: dict[str, Any]) -> str:
    return bearer_key(headers.get("authorization", ""))


class _Requests:
    """A call's messages. It keeps no reference to one, so that a large one is freed early."""

    def __init__(
        self, method: wire.Method, sent: Iterator[bytes], headers: dict[str, Any], serving: Serving
    ) -> None:
        self._method = method
        self._sent = sent
        self._serving = serving
        self._held = HELD_BY_A_STREAM if method.streams_requests else 1
        size = headers.get(SIZE_HEADER, "")
        if size.isdigit() and len(size) < 20:
            serving.expect(int(size), copies=self._held, wait=True)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        try:
            content = next(self._sent)
        except grpc.RpcError as error:
            error.__traceback__ = None  # gRPC keeps it in a cycle, which would hold our images
            raise Cancelled("the client went away") from None
        if is_large := len(content) > SMALL_BYTES:
            self._serving.expect(len(content), copies=self._held)
        try:
            request = self._method.request.FromString(content)
        except DecodeError as error:
            raise InvalidArgument(f"the request cannot be read: {error}") from None
        # The API checks these too, but only after each element has become a dataclass.
        for name in BATCHES if is_large else ():
            limits.check_count(getattr(request, name, ()), name)
        return request


def _abort(context: Context, error: TexsimError) -> None:
    if isinstance(error, Busy):
        context.set_trailing_metadata(((NOT_BEGUN_TRAILER, "1"),))
    elif error.choice:
        choice = json.dumps(vars(error.choice)).encode()
        if len(choice) > MAX_CHOICE_BYTES:
            choice = json.dumps({"field": error.choice.field}).encode()
        context.set_trailing_metadata(((CHOICE_TRAILER, choice),))
    context.abort(grpc.StatusCode[error.code], str(error))


class KeyCheck(grpc.ServerInterceptor):
    """Keeps reflection behind the keys. The gateway checks the API's calls; health needs no key."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._api_paths = {method.path for method in wire.METHODS.values()}

    def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        path = handler_call_details.method
        if path not in self._api_paths and not path.startswith(HEALTH):
            try:
                key = _key(dict(handler_call_details.invocation_metadata))
                self._access.check(key, writes=False)
            except TexsimError as error:
                refusal = error
                return grpc.stream_unary_rpc_method_handler(lambda _, call: _abort(call, refusal))
        return continuation(handler_call_details)
