"""Records and leases. Each kind of record is a hash in its scope's home shard."""

import math
from dataclasses import replace
from typing import Any

from texsim_server.stores.redis.keys import home_shard, redis_key
from texsim_server.stores.redis.scripts import Script
from texsim_server.stores.redis.shards import Shards

# Kind, name, value. To swap: "if", and any old value.
PUT_RECORD = """
if ARGV[4] and redis.call('HGET', KEYS[1], ARGV[2]) ~= (ARGV[5] or false) then return 0 end
redis.call('HSET', KEYS[1], ARGV[2], ARGV[3])
redis.call('SADD', KEYS[2], ARGV[1])
return 1
"""

# Kind, name.
DELETE_RECORD = """
local deleted = redis.call('HDEL', KEYS[1], ARGV[2])
if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('SREM', KEYS[2], ARGV[1]) end
return deleted
"""

# Holder, milliseconds.
LEASE = """
if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1])
return redis.call('PEXPIRE', KEYS[1], ARGV[2])
"""


class RedisRecords:
    _shards: Shards

    def record(self, scope: str, kind: str, name: str) -> bytes | None:
        value: bytes | None = self._at_home("HGET", scope, f"records:{kind}", name)
        return value

    def record_names(self, scope: str, kind: str) -> list[str]:
        return sorted(name.decode() for name in self._at_home("HKEYS", scope, f"records:{kind}"))

    def record_kinds(self, scope: str) -> list[str]:
        return sorted(kind.decode() for kind in self._at_home("SMEMBERS", scope, "kinds"))

    def put_record(self, scope: str, kind: str, name: str, value: bytes) -> None:
        # Deleting a collection starts with an empty record, and must work when Redis is full.
        self._change(Script(PUT_RECORD, when_full=not value), scope, kind, name, value)

    def swap_record(self, scope: str, kind: str, name: str, old: bytes | None, new: bytes) -> bool:
        expected = () if old is None else (old,)
        return self._change(Script(PUT_RECORD), scope, kind, name, new, b"if", *expected)

    def delete_record(self, scope: str, kind: str, name: str) -> bool:
        return self._change(Script(DELETE_RECORD, when_full=True), scope, kind, name)

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        script, milliseconds = Script(LEASE, [name], when_full=True), math.ceil(1000 * seconds)
        return bool(self._shards.write_one(script, "lease", home_shard(name), holder, milliseconds))

    def _at_home(self, command: str, scope: str, part: str, *arguments: str) -> Any:
        home = home_shard(scope)
        return self._shards.read_one(home, command, redis_key(home, scope, part), *arguments)

    def _change(self, script: Script, scope: str, kind: str, name: str, *values: bytes) -> bool:
        script = replace(script, parts=[f"records:{kind}", "kinds"])
        return bool(self._shards.write_one(script, scope, home_shard(scope), kind, name, *values))
