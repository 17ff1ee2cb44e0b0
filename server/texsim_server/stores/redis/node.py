"""One Redis process: its address, its connections, and whether it can be trusted with writes."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.connection import parse_url

from texsim.errors import InvalidArgument, Unavailable

Command = tuple[Any, ...]

DEFAULTS = {"socket_connect_timeout": 2, "socket_timeout": 5, "protocol": 2, "driver_info": None}
DURABLE = {
    "maxmemory-policy": "noeviction",
    "appendonly": "yes",
    "appendfsync": "always",
    "no-appendfsync-on-rewrite": "no",
}
BAD_URL = (
    "the Redis URL must look like redis://user:password@host:6379/0 (or rediss://, or unix://), "
    "with any of / ? # in the password percent-encoded, and only options that redis-py has"
)


def node_at(url: str) -> "Node":
    # The errors of parsing quote the URL, and so the password.
    with suppress(ValueError, TypeError, redis.RedisError):
        parts = urlsplit(url)
        if not parts.fragment and "@" not in parts.path + parts.query:
            node = Node({**DEFAULTS, **parse_url(url)})  # type: ignore[no-untyped-call]
            node.new_connection()
            return node
    raise InvalidArgument(BAD_URL)


class Node:
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._idle: list[redis.Connection] = []
        host, port = options.get("host", "localhost"), options.get("port", 6379)
        self.address: str = options.get("path", f"{host}:{port}")

    def peer(self, host: str, port: int) -> "Node":
        """Another node of the same cluster."""
        return Node({**self._options, "host": host, "port": port})

    def new_connection(self) -> redis.Connection:
        options = dict(self._options)
        connection: redis.Connection = options.pop("connection_class", redis.Connection)(**options)
        return connection

    def send(self, commands: Sequence[Command], writes: bool) -> redis.Connection:
        """Gives the connection on which `receive` will find the replies."""
        connection = self._take(writes)
        connection.send_packed_command(connection.pack_commands(commands))  # type: ignore[no-untyped-call]
        return connection

    def receive(self, connection: redis.Connection, count: int) -> list[Any]:
        """A command that Redis refused has its error in place of a reply."""
        replies = []
        for _ in range(count):
            try:
                replies.append(connection.read_response())
            except redis.ResponseError as error:
                replies.append(error.with_traceback(None))
        self._idle.append(connection)
        return replies

    def _take(self, writes: bool) -> redis.Connection:
        """Settings are checked on connecting, for a restart, and before writing, for CONFIG SET."""
        with suppress(IndexError, redis.ConnectionError):  # none is idle, or Redis has closed it
            connection = self._idle.pop()
            return self._checked(connection) if writes else connection
        return self._checked(self.new_connection())

    def _checked(self, connection: redis.Connection) -> redis.Connection:
        connection.send_command("CONFIG", "GET", *DURABLE, "replicaof", "cluster-enabled")  # type: ignore[no-untyped-call]
        try:
            words = [word.decode() for word in connection.read_response()]
            fault = _fault(dict(zip(words[::2], words[1::2], strict=True)))
        except redis.ResponseError as error:
            fault = f"must be version 7 or later, and allow CONFIG GET ({error})"
        if fault:
            connection.disconnect()  # type: ignore[no-untyped-call]
            self.disconnect()
            raise Unavailable(f"Redis at {self.address} {fault}")
        return connection

    def disconnect(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().disconnect()  # type: ignore[no-untyped-call]


def _fault(settings: dict[str, str]) -> str | None:
    if settings.get("replicaof") and settings.get("cluster-enabled") != "yes":
        return "is a replica, which may lag: name its primary"
    wrong = [f"`{name} {value}`" for name, value in DURABLE.items() if settings.get(name) != value]
    return f"could lose acknowledged writes: set {' and '.join(wrong)}" if wrong else None
