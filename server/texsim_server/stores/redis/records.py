"""The half of the Redis store that is not spread out: records and leases."""

import math

from texsim_server.stores.redis import scripts
from texsim_server.stores.redis.shards import Shards, home_of, place


class RedisRecords:
    """Each kind of record is a hash in its scope's home shard."""

    def __init__(self, shards: Shards) -> None:
        self._shards = shards

    def record(self, scope: str, kind: str, name: str) -> bytes | None:
        home = home_of(scope)
        value: bytes | None = self._shards.read_one(home, "HGET", _hash(home, scope, kind), name)
        return value

    def record_names(self, scope: str, kind: str) -> list[str]:
        home = home_of(scope)
        names = self._shards.read_one(home, "HKEYS", _hash(home, scope, kind))
        return sorted(name.decode() for name in names)

    def record_kinds(self, scope: str) -> list[str]:
        home = home_of(scope)
        kinds = self._shards.read_one(home, "SMEMBERS", place(home, scope, "kinds"))
        return sorted(kind.decode() for kind in kinds)

    def put_record(self, scope: str, kind: str, name: str, value: bytes) -> None:
        # Deleting a collection starts with an empty record, and must work when Redis is full.
        self._change(scripts.PUT_RECORD if value else scripts.PUT_MARK, scope, kind, name, value)

    def swap_record(self, scope: str, kind: str, name: str, old: bytes | None, new: bytes) -> bool:
        expected = () if old is None else (old,)
        return self._change(scripts.PUT_RECORD, scope, kind, name, new, b"if", *expected)

    def delete_record(self, scope: str, kind: str, name: str) -> bool:
        return self._change(scripts.DELETE_RECORD, scope, kind, name)

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        home = home_of(name)
        arguments = place(home, "lease", name), holder, math.ceil(1000 * seconds)
        return bool(self._shards.write_one(home, "EVAL", scripts.LEASE, 1, *arguments))

    def _change(self, script: str, scope: str, kind: str, name: str, *values: bytes) -> bool:
        home = home_of(scope)
        keys = _hash(home, scope, kind), place(home, scope, "kinds")
        return bool(self._shards.write_one(home, "EVAL", script, 2, *keys, kind, name, *values))

    def _drop_records(self, scope: str) -> None:
        home = home_of(scope)
        hashes = [_hash(home, scope, kind) for kind in self.record_kinds(scope)]
        self._shards.write_one(home, "UNLINK", *hashes, place(home, scope, "kinds"))


def _hash(home: int, scope: str, kind: str) -> str:
    return place(home, scope, f"records:{kind}")
