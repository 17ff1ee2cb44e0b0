"""Commands -> the Redis nodes that hold their shards. A lone Redis holds them all.

redis-py's cluster client takes twice as long or more over a search's commands, so this sends on
its connections directly: one pipeline a node, all nodes at once. Redirections teach it the layout.
"""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import redis
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot
from redis.exceptions import AskError, MovedError, OutOfMemoryError

from texsim.errors import ResourceExhausted, Unavailable
from texsim_server.stores.protocol import CONTENT_BITS, id_hash
from texsim_server.stores.redis.node import Command, Node, node_at

SHARDS = 64
MAX_REDIRECTIONS = 4

Routed = tuple[int, Command]  # a shard, and a command on its keys


def _hash_tags() -> list[int]:
    """One in each equal run of slots, so that nodes with equal slots have equal shares."""
    tags: dict[int, int] = {}
    numbers = count()
    while len(tags) < SHARDS:
        tag = next(numbers)
        tags.setdefault(key_slot(b"%d" % tag) * SHARDS // REDIS_CLUSTER_HASH_SLOTS, tag)
    return [tags[shard] for shard in range(SHARDS)]


_PREFIXES = [f"texsim:{{{tag}}}:" for tag in _hash_tags()]


def place(shard: int, scope: str, part: str) -> str:
    """The name of a Redis key."""
    return f"{_PREFIXES[shard]}{scope}:{part}"


def shard_of_id(id: str) -> int:
    return id_hash(id) % SHARDS


def shard_of_key(key: int) -> int:
    return (key >> CONTENT_BITS) % SHARDS


def home_of(scope: str) -> int:
    """The shard for what a scope has only one of."""
    return zlib.crc32(scope.encode()) % SHARDS


class Shards:
    def __init__(self, url: str) -> None:
        seed = node_at(url)
        self._nodes = {seed.address: seed}
        self._owners = [seed] * SHARDS
        # Meet every node now, so that one which is unsafe is refused before anything is written.
        self.read([(shard, ("EXISTS", place(shard, "", ""))) for shard in range(SHARDS)])

    def read(self, commands: Sequence[Routed]) -> list[Any]:
        try:
            return self._run(commands, writes=False)
        except Unavailable as error:
            if not isinstance(error.__cause__, redis.ConnectionError):
                raise
        return self._run(commands, writes=False)  # the connection may only have been stale

    def write(self, commands: Sequence[Routed]) -> list[Any]:
        """Never repeats a command, which may have been applied although its reply was lost."""
        return self._run(commands, writes=True)

    def read_one(self, shard: int, *command: Any) -> Any:
        return self.read([(shard, command)])[0]

    def write_one(self, shard: int, *command: Any) -> Any:
        return self.write([(shard, command)])[0]

    def close(self) -> None:
        for node in list(self._nodes.values()):
            node.disconnect()

    def _run(self, commands: Sequence[Routed], writes: bool) -> list[Any]:
        positions = defaultdict(list)
        for position, (shard, _) in enumerate(commands):
            positions[self._owners[shard]].append(position)
        batches = {node: [commands[p][1] for p in part] for node, part in positions.items()}
        replies: list[Any] = [None] * len(commands)
        for part, answers in zip(positions.values(), self._exchange(batches, writes), strict=True):
            for position, reply in zip(part, answers, strict=True):
                if isinstance(reply, redis.ResponseError):
                    reply = self._redirected(reply, *commands[position], writes)
                replies[position] = reply
        return replies

    def _exchange(self, batches: dict[Node, list[Command]], writes: bool) -> list[list[Any]]:
        connections, replies = {}, []
        try:
            for node, batch in batches.items():
                connections[node] = node.send(batch, writes)
            for node, batch in batches.items():
                replies.append(node.receive(connections.pop(node), len(batch)))
        except (redis.RedisError, Unavailable) as error:
            for connection in connections.values():
                connection.disconnect()  # type: ignore[no-untyped-call]
            self._avoid(node)
            if isinstance(error, Unavailable):
                raise
            raise Unavailable(f"cannot use Redis at {node.address}: {error}") from error
        return replies

    def _redirected(self, reply: Any, shard: int, command: Command, writes: bool) -> Any:
        """Follow a shard that has moved, or is moving. Any other refusal is raised."""
        for _ in range(MAX_REDIRECTIONS):
            if not isinstance(reply, AskError):
                break
            node = self._owners[shard].peer(reply.host, reply.port)
            node = self._nodes.setdefault(node.address, node)
            batch = [("ASKING",), command]
            if isinstance(reply, MovedError):
                self._owners[shard], batch = node, [command]
            reply = self._exchange({node: batch}, writes)[0][-1]
        if isinstance(reply, OutOfMemoryError):
            raise ResourceExhausted("Redis is full: raise its maxmemory, or delete textures")
        if isinstance(reply, redis.ResponseError):
            raise Unavailable(f"Redis at {self._owners[shard].address} refused a command: {reply}")
        return reply

    def _avoid(self, failed: Node) -> None:
        """Send its shards' commands to the next node, which will say who has them now."""
        failed.disconnect()
        nodes = list(self._nodes.values())
        following = nodes[(nodes.index(failed) + 1) % len(nodes)]
        self._owners = [following if node is failed else node for node in self._owners]
