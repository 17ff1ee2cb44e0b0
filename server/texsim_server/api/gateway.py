"""The one way into the API, whatever the transport."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from typing import Any, get_args, get_type_hints

from texsim import wire
from texsim.errors import InvalidArgument, TexsimError
from texsim_server.service import Service
from texsim_server.serving.access import SearchKey
from texsim_server.serving.admission import Call, current_call
from texsim_server.serving.cancellation import wanted
from texsim_server.serving.failures import client_error, guest_error

MAX_GUEST_BYTES = 32 * 2**20

# From a call's request messages to its result, or to an iterator of results.
Function = Callable[[Iterator[Any]], Any]


class Gateway:
    """Loads each service at its first call, so that a short command imports only what it needs."""

    def __init__(self, service: Service, parts: ExitStack) -> None:
        self.service = service
        self.function = cache(self._function)
        self.counter = cache(service.metrics.calls.labels)
        self.timer = cache(service.metrics.latency.labels)
        self._apis: dict[str, Any] = {}
        self._loading = threading.Lock()
        self._closing = parts.enter_context(ExitStack())

    def api(self, service: str) -> Any:
        """For "Textures", the `TexturesApi` of the module `textures`."""
        with self._loading:
            if service not in self._apis:
                module = import_module(f"texsim_server.api.{_snake_case(service)}")
                api = self._apis[service] = getattr(module, f"{service}Api")(self.service)
                if hasattr(api, "close"):
                    self._closing.callback(api.close)
            return self._apis[service]

    def load_all(self) -> None:
        """Also starts the services' background work, such as the monitors."""
        for method in wire.METHODS.values():
            self.function(method)

    def _function(self, method: wire.Method) -> Function:
        """Its parameters name the request's fields, or it takes one iterator of requests."""
        function = getattr(self.api(method.service.rpartition(".")[2]), _snake_case(method.name))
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


class Serving:
    """One call. Making it checks its key, and entering admits it, before its request is read.

    Leaving counts it, and turns any exception into the `TexsimError` that its caller may see.
    """

    def __init__(
        self, gateway: Gateway, method: wire.Method, key: str, is_wanted: Callable[[], bool]
    ) -> None:
        self._gateway = gateway
        self._method = method
        self._key = key
        self._is_wanted = is_wanted
        self._search_key: SearchKey | None = None
        self._is_guest = method.for_participants
        try:
            if method.for_participants:
                gateway.api("Participation").check_token(key)
            else:
                self._search_key = gateway.service.access.authorize(key, method)
                self._is_guest = self._search_key is not None
        except Exception as error:
            raise self._failed(error) from None

    def __enter__(self) -> "Serving":
        try:
            self._call = Call(self._gateway.service.admission, self._key, self._is_guest)
        except TexsimError as error:
            raise self._failed(error) from None
        self._start = time.perf_counter()
        self._outer = wanted.get(), current_call.get()
        wanted.set(self._is_wanted)
        current_call.set(self._call)
        return self

    def expect(self, size: int, *, copies: int = 1, wait: bool = False) -> None:
        """Make room for a request of this many bytes."""
        if self._is_guest and size > MAX_GUEST_BYTES:
            raise InvalidArgument(f"the request is over the limit of {MAX_GUEST_BYTES >> 20} MiB")
        self._call.reserve(copies * size, wait=wait)

    def run(self, requests: Iterator[Any]) -> Any:
        if self._search_key:
            requests = map(self._confined, requests)
        return self._gateway.function(self._method)(requests)

    def _confined(self, request: Any) -> Any:
        if self._search_key:
            self._search_key.check_collection(request.collection)
        return request

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._call.end()
        wanted.set(self._outer[0])
        current_call.set(self._outer[1])
        self._gateway.timer(self._method.name).observe(time.perf_counter() - self._start)
        if isinstance(error, Exception):
            raise self._failed(error) from None
        self._gateway.counter(self._method.name, "CANCELLED" if error else "OK").inc()

    def _failed(self, error: Exception) -> TexsimError:
        shown = client_error(error)
        self._gateway.counter(self._method.name, shown.code).inc()
        if self._is_guest:
            shown = guest_error(shown, is_search=self._method.for_search_keys)
        return shown


def _snake_case(name: str) -> str:
    return re.sub(r"\B([A-Z])", r"_\1", name).lower()
