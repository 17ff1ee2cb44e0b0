"""Channels, credentials, retries and failover."""

import json
import os
import random
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import grpc

from texsim import wire
from texsim.errors import Choice, Failure, InvalidArgument, TexsimError, Unavailable
from texsim.wire import (
    CHOICE_TRAILER,
    DEFAULT_ADDRESS,
    NOT_BEGUN_TRAILER,
    SIZE_HEADER,
    SMALL_BYTES,
    read,
)
from texsim_client.inputs import as_list

# A server that is stopping cancels the calls that it has not begun.
PASSING_FAULTS = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
    grpc.StatusCode.CANCELLED,
)
_HEALTH = "/grpc.health.v1.Health/Check"
_LOOPBACK = ("127.", "localhost:", "[::1]")
_SERVING = b"\x08\x01"  # a HealthCheckResponse, which saves the client a dependency
_CHANNEL_OPTIONS = [
    *wire.CHANNEL_OPTIONS,
    ("grpc.enable_retries", 0),
    # Else a new client would share an old one's connection, and its wait to reconnect.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # Pings notice a server that vanished without closing the connection.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]

File = str | os.PathLike[str]
Reply = TypeVar("Reply")


class _Unreached(grpc.RpcError):
    """The server did not answer a health check, so the call itself was never sent."""

    def __init__(self, cause: grpc.RpcError) -> None:
        self._cause = cause

    def code(self) -> grpc.StatusCode:
        return self._cause.code()

    def details(self) -> str | None:
        return self._cause.details()

    def trailing_metadata(self) -> Any:
        return ((NOT_BEGUN_TRAILER, "1"),)


class Connection:
    """A connection to one server, or to several replicas of it. Threads may share one.

    address: "host:port", or several, which are tried in turn when one fails.
    collection: the one that calls act on.
    timeout: seconds allowed for each call that does not stream; by default no limit.
    retry_for: seconds to keep retrying a call that is safe to repeat while the server is away or
        overloaded.
    tls: encrypt, trusting the system's authorities, or those in the file `ca`. `cert` and `key`
        are the client's own, for mutual TLS. Any of the three files turns TLS on.
    """

    def __init__(
        self,
        address: str | Sequence[str] = DEFAULT_ADDRESS,
        *,
        collection: str = "default",
        api_key: str | None = None,
        timeout: float | None = None,
        retry_for: float = 5.0,
        tls: bool = False,
        ca: File | None = None,
        cert: File | None = None,
        key: File | None = None,
    ) -> None:
        self.collection = collection
        self._addresses = [part.strip() for text in as_list(address) for part in text.split(",")]
        for each in self._addresses or [""]:
            # gRPC would look up anything else as the name of a host, on port 443.
            if not re.fullmatch(r"(dns:///)?[^/\s]+:\d+", each):
                raise InvalidArgument(f"{each!r} is not HOST:PORT, such as {DEFAULT_ADDRESS}")
        self._timeout = timeout
        self._retry_for = retry_for
        if api_key and not (api_key.isascii() and api_key.isprintable()):
            raise InvalidArgument("an API key is printable ASCII, on one line")
        self._metadata = (("authorization", f"Bearer {api_key}"),) if api_key else ()
        if bool(cert) != bool(key):
            raise InvalidArgument("mutual TLS needs both the client's certificate and its key")
        if tls or ca or cert:
            files = [Path(file).read_bytes() if file else None for file in (ca, key, cert)]
            secrets = grpc.ssl_channel_credentials(*files)
            channels = [grpc.secure_channel(a, secrets, _options(a)) for a in self._addresses]
        else:
            channels = [grpc.insecure_channel(a, _options(a)) for a in self._addresses]
        self._channels = channels
        self._stubs = [
            {name: _stub(channel, method) for name, method in wire.METHODS.items()}
            for channel in channels
        ]
        self._current = 0
        self._is_closed = False

    def is_healthy(self) -> bool:
        """Whether the current server answers, and has finished loading."""
        check: Any = self._channels[self._current].unary_unary(_HEALTH)
        try:
            return bool(check(b"", timeout=self._timeout or 5) == _SERVING)
        except grpc.RpcError:
            return False

    def close(self) -> None:
        self._is_closed = True
        for channel in self._channels:
            channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _call(self, rpc: str, reply: type[Reply], /, **fields: Any) -> Reply:
        """Make a unary call and return its response as the dataclass `reply`."""
        return read(reply, self._send(rpc, **fields))

    def _send(self, rpc: str, /, **fields: Any) -> Any:
        message = request(rpc, **fields)
        retries = Retries(self, wire.METHODS[rpc].safe_to_retry, self._timeout)
        while True:
            try:
                return self._start(rpc, message, retries.time_left())
            except grpc.RpcError as error:
                retries.wait_or_raise(error)

    def _start(self, rpc: str, sent: Any, timeout: float | None = None, size: int = 0) -> Any:
        """Begin any call on the current server.

        It takes a message, or an iterator of messages, perhaps encoded, of at most `size` bytes.
        """
        method, server = wire.METHODS[rpc], self._current
        if not method.streams_requests:
            sent = sent.SerializeToString()
            check_request_bytes(size := len(sent))
        if not method.safe_to_retry:
            self._reach(server, timeout)
        declared = ((SIZE_HEADER, str(size)),) if size > SMALL_BYTES else ()
        stub = self._stubs[server][rpc]
        return stub(sent, timeout=timeout, metadata=(*self._metadata, *declared) or None)

    def _reach(self, server: int, timeout: float | None) -> None:
        """gRPC has one code for a call that found no server and for one that lost it."""
        check: Any = self._channels[server].unary_unary(_HEALTH)
        try:
            check(b"", timeout=timeout)
        except grpc.RpcError as error:
            if error.code() in (*PASSING_FAULTS, grpc.StatusCode.DEADLINE_EXCEEDED):
                raise _Unreached(error) from None

    def _pages(self, rpc: str, page: type[Reply], /, **fields: Any) -> Iterator[Reply]:
        token = ""
        while True:
            response = self._send(rpc, page_size=wire.MAX_BATCH, page_token=token, **fields)
            yield read(page, response)
            if not (token := response.next_page_token):
                return

    def _error(self, error: grpc.RpcError) -> TexsimError:
        if error.code() == grpc.StatusCode.UNAVAILABLE:
            where = ", ".join(self._addresses)
            return Unavailable(f"texsim at {where} is unavailable: {error.details()}")
        failure = Failure(error.code().name, error.details() or error.code().name)
        choice = _trailers(error).get(CHOICE_TRAILER)
        return failure.exception(Choice(**json.loads(choice)) if choice else None)


class Retries:
    """The patience of one call: moves to the next server and backs off, for a limited time."""

    def __init__(self, connection: Connection, safe: bool, timeout: float | None = None) -> None:
        self._connection = connection
        self._safe = safe
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._server = connection._current
        self.reset()

    def reset(self) -> None:
        self._failures = 0
        self._give_up = 0.0

    def time_left(self) -> float | None:
        return None if self._deadline is None else self._deadline - time.monotonic()

    def wait_or_raise(self, error: grpc.RpcError) -> None:
        connection = self._connection
        servers = len(connection._channels)
        if not self._failures:
            self._give_up = time.monotonic() + connection._retry_for
        self._failures += 1
        pause = min(0.05 * 2 ** min(self._failures // servers, 5), 1.0) * random.uniform(0.5, 1)
        resume = time.monotonic() + pause
        patient = self._failures < servers or resume < min(self._give_up, self._deadline or 1e18)
        # A call that never began is safe to repeat, whatever it does.
        unsent = NOT_BEGUN_TRAILER in _trailers(error)
        if error.code() not in PASSING_FAULTS or connection._is_closed:
            raise connection._error(error) from None
        connection._current = self._server = (self._server + 1) % servers
        if not ((self._safe or unsent) and patient):
            raise connection._error(error) from None
        if self._failures % servers == 0:
            time.sleep(pause)


def request(rpc: str, /, **fields: Any) -> Any:
    try:
        return wire.METHODS[rpc].request(**wire.plain(fields))
    except (TypeError, ValueError) as error:
        raise InvalidArgument(f"an argument has the wrong type or range: {error}") from error


def check_request_bytes(size: int, limit: int = wire.MAX_MESSAGE_BYTES) -> None:
    if size > limit:
        raise InvalidArgument(f"the request is over the limit of {limit >> 20} MiB")


def _trailers(error: Any) -> dict[str, Any]:
    return dict(error.trailing_metadata() or ())


def _options(address: str) -> list[tuple[str, int]]:
    """gRPC would send even a call to this machine, with its key, to `http_proxy`."""
    return [*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(not address.startswith(_LOOPBACK)))]


def _encoded(message: Any) -> Any:
    return message if isinstance(message, bytes) else message.SerializeToString()


def _stub(channel: grpc.Channel, method: wire.Method) -> Any:
    stub = getattr(channel, method.shape)
    return stub(method.path, _encoded, method.response.FromString, _registered_method=True)
