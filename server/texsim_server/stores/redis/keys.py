"""Which Redis key holds what. A scope has 64 shards, and the keys of a shard share a slot."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from typing import TypeVar

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from texsim_server.stores.protocol import CONTENT_BITS, SERVER, id_hash

SHARDS = range(64)
KEY_BYTES = 8  # of a texture's key, big-endian

Item = TypeVar("Item")


def _hash_tags() -> list[int]:
    """One in each equal run of slots, so that nodes with equal slots have equal shares."""
    tags: dict[int, int] = {}
    numbers = count()
    while len(tags) < len(SHARDS):
        tag = next(numbers)
        tags.setdefault(key_slot(b"%d" % tag) * len(SHARDS) // REDIS_CLUSTER_HASH_SLOTS, tag)
    return [tags[shard] for shard in SHARDS]


HASH_TAGS = _hash_tags()


def redis_key(shard: int, scope: str, part: str) -> str:
    return f"texsim:2:{{{HASH_TAGS[shard]}}}:{scope}:{part}"


def deployment_key(shard: int) -> str:
    """Each shard holds the deployment's name, so that one which has lost its data is noticed."""
    return redis_key(shard, SERVER, "deployment")


def shard_of_id(id: str) -> int:
    return id_hash(id) % len(SHARDS)


def shard_of_key(key: int) -> int:
    return (key >> CONTENT_BITS) % len(SHARDS)


def home_shard(scope: str) -> int:
    """For what a scope has only one of."""
    return zlib.crc32(scope.encode()) % len(SHARDS)


def by_shard(items: Iterable[Item], shard_of: Callable[[Item], int]) -> dict[int, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[shard_of(item)].append(item)
    return groups
