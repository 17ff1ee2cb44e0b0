"""Sending commands to shards, on a lone Redis or a Redis Cluster."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.cluster import PipelineCommand
from redis.connection import parse_url
from redis.exceptions import AskError, ClusterDownError, OutOfMemoryError, RedisClusterException
from redis.retry import Retry

from texsim.errors import InvalidArgument, ResourceExhausted, Unavailable
from texsim_server.stores.protocol import SERVER
from texsim_server.stores.redis import safety
from texsim_server.stores.redis.keys import SHARDS, deployment_key, redis_key
from texsim_server.stores.redis.scripts import Script

Command = Sequence[Any]

WAIT_MILLISECONDS = 2000
DEFAULTS = {"socket_connect_timeout": 2, "socket_timeout": 5, "max_connections": 10_000}
FIXED = {"protocol": 2, "decode_responses": False, "legacy_responses": True, "driver_info": None}
BAD_URL = (
    "the Redis URL must look like redis://user:password@host:6379/0 (or rediss://, or unix://), "
    "with any of / ? # in the password percent-encoded, and only options that redis-py has"
)


class Shards:
    """Each call sends one command to each of some shards, and gives the replies by shard."""

    def __init__(self, url: str) -> None:
        self._deployment = ""
        self._check_write = safety.WriteCheck()
        options = {**_options_of(url), "redis_connect_func": self._check_connection}
        never = Retry(NoBackoff(), 0)  # a write whose reply was lost may have been applied
        pool = redis.ConnectionPool(**options, retry=never)
        self._client: Any = redis.Redis.from_pool(pool)
        self._is_cluster = False
        with _as_texsim_errors():
            self._is_cluster = bool(self._client.info("cluster")["cluster_enabled"])
            if self._is_cluster:
                self._client.close()
                options.pop("db", None)
                self._client = redis.RedisCluster(**options, retry=never)

    def expect(self, deployment: str) -> None:
        """From here on, refuse a node that does not hold this deployment."""
        self._deployment = deployment
        if set(self.read_all("GET", SERVER, "deployment").values()) != {deployment.encode()}:
            raise Unavailable(f"a node of Redis {safety.LOST_DATA}")

    def _check_connection(self, connection: redis.Connection) -> None:
        """A node that has restarted is met here before any of its replies is believed."""
        if not self._is_cluster:  # RedisCluster has logged in already
            connection.on_connect()  # type: ignore[no-untyped-call]
        safety.check_settings(connection)
        if self._deployment:
            safety.check_deployment(connection, self._deployment)

    def read(self, commands: Mapping[int, Command]) -> dict[int, Any]:
        with _as_texsim_errors(), self._following_failovers():
            replies = self._send([(self._node(shard), each) for shard, each in commands.items()])
            for at, command in enumerate(commands.values()):
                if isinstance(replies[at], AskError):  # MOVED too: redis-py follows both
                    replies[at] = self._client.execute_command(*command)
            return dict(zip(commands, _raising(replies), strict=True))

    def read_one(self, shard: int, *command: Any) -> Any:
        return self.read({shard: command})[shard]

    def read_all(self, command: str, scope: str, part: str, *arguments: Any) -> dict[int, Any]:
        return self.read({s: (command, redis_key(s, scope, part), *arguments) for s in SHARDS})

    def write(
        self, script: Script, scope: str, arguments: Mapping[int, Sequence[Any]]
    ) -> dict[int, Any]:
        commands = {
            shard: script.writing(shard, scope, self._deployment, part)
            for shard, part in arguments.items()
        }
        with _as_texsim_errors(), self._following_failovers():
            replies = self._send_durably(commands)
            if moved := [shard for shard in commands if isinstance(replies[shard], AskError)]:
                self._client.nodes_manager.initialize()
                replies |= self._send_durably({shard: commands[shard] for shard in moved})
            _raising(list(replies.values()))
            return replies

    def write_one(self, script: Script, scope: str, shard: int, *arguments: Any) -> Any:
        return self.write(script, scope, {shard: arguments})[shard]

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _following_failovers(self) -> Iterator[None]:
        try:
            yield
        except (redis.ConnectionError, redis.TimeoutError, ClusterDownError):
            if self._is_cluster:
                with suppress(RedisClusterException):
                    self._client.nodes_manager.initialize()
            raise

    def _send_durably(self, commands: Mapping[int, Command]) -> dict[int, Any]:
        """WAIT covers the writes of its own connection, so it goes in the same pipeline."""
        nodes = [self._node(shard) for shard in commands]
        needed = {node: count for node in set(nodes) if (count := self._replicas_needed(node))}
        waits = [(node, ("WAIT", count, WAIT_MILLISECONDS)) for node, count in needed.items()]
        replies = self._send([*zip(nodes, commands.values(), strict=True), *waits])
        for node, reached in zip(needed, _raising(replies[len(nodes) :]), strict=True):
            if reached < needed[node]:
                raise Unavailable(safety.lagging_replica(node.name))
        return dict(zip(commands, replies, strict=False))

    def _replicas_needed(self, node: Any) -> int:
        pool = (self._client.get_redis_connection(node) if node else self._client).connection_pool
        connection = pool.get_connection()
        try:
            return self._check_write(connection)
        finally:
            pool.release(connection)

    def _node(self, shard: int) -> Any:
        """None on a lone Redis."""
        return self._client.get_node_from_key(deployment_key(shard)) if self._is_cluster else None

    def _send(self, commands: Sequence[tuple[Any, Command]]) -> list[Any]:
        """Each command is sent once. One that fails has its error in place of a reply."""
        pipeline = self._client.pipeline(transaction=False)
        if not self._is_cluster:
            for _, command in commands:
                pipeline.execute_command(*command)
            return list(pipeline.execute(raise_on_error=False))
        queue = [
            PipelineCommand(command, {"target_nodes": node}, at)  # type: ignore[no-untyped-call]
            for at, (node, command) in enumerate(commands)
        ]
        # `execute` would send a command again after a timeout.
        return list(pipeline.send_cluster_commands(queue, False, allow_redirections=False))


def _options_of(url: str) -> dict[str, Any]:
    # The errors of parsing quote the URL, and so the password.
    with suppress(ValueError, TypeError, redis.RedisError):
        parts = urlsplit(url)
        if not parts.fragment and "@" not in parts.path + parts.query:
            options = {**DEFAULTS, **parse_url(url), **FIXED}  # type: ignore[no-untyped-call]
            redis.ConnectionPool(**options).make_connection()
            return options
    raise InvalidArgument(BAD_URL)


def _raising(replies: list[Any]) -> list[Any]:
    for reply in replies:
        if isinstance(reply, Exception):
            raise reply
    return replies


@contextmanager
def _as_texsim_errors() -> Iterator[None]:
    try:
        yield
    except OutOfMemoryError:
        raise ResourceExhausted("Redis is full: raise its maxmemory, or delete textures") from None
    except (redis.RedisError, RedisClusterException) as error:
        raise Unavailable(f"cannot use Redis: {error}") from error
