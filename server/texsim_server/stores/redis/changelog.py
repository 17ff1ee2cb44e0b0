"""Reading a scope's change log: a Redis Stream in each shard.

A cursor is the ends of all the streams. Reading them for each search would be slow, so a writer
gives the scope a new random *version* after its shards and before it answers: while the version
stays the same, nothing more has been acknowledged. A writer may die in between, so the ends are
read every `RECHECK_SECONDS` all the same.
"""

import secrets
import time
from collections.abc import Hashable
from typing import NamedTuple, cast

from texsim_server.stores.protocol import Changes
from texsim_server.stores.redis.keys import SHARDS, home_shard, redis_key
from texsim_server.stores.redis.scripts import Script
from texsim_server.stores.redis.shards import Shards

LOG_LENGTH = 1000  # writes that each shard remembers
RECHECK_SECONDS = 2.0
SET_VERSION = Script("redis.call('SET', KEYS[1], ARGV[1])", ["version"], when_full=True)

Cursor = tuple[bytes, ...]


class _CachedCursor(NamedTuple):
    version: bytes | None
    cursor: Cursor
    expiry: float


class RedisChangeLog:
    def __init__(self, shards: Shards) -> None:
        self._shards = shards
        self._cached: dict[str, _CachedCursor] = {}

    def cursor(self, scope: str) -> Hashable:
        version, cached = self._version(scope), self._cached.get(scope)
        if cached and cached.version == version and time.monotonic() < cached.expiry:
            return cached.cursor
        return self._read_cursor(scope, version)

    def changes(self, scope: str, cursor: Hashable) -> Changes | None:
        starts, ends = cast(Cursor, cursor), self._read_cursor(scope, self._version(scope))
        commands = {
            shard: ("XRANGE", redis_key(shard, scope, "log"), b"(" + starts[shard], ends[shard])
            for shard in SHARDS
            if starts[shard] != ends[shard]
        }
        ids: set[str] = set()
        for shard, entries in self._shards.read(commands).items():
            # Each entry names the one before. Trimming breaks the chain, and so does a Redis that
            # went back in time, whatever it has taken in since.
            reached = starts[shard]
            for entry, fields in entries:
                if fields[b"previous"] != reached:
                    return None
                reached = entry
                ids.update(fields[b"ids"].decode().split("\0"))
            if reached != ends[shard]:
                return None
        return Changes(ends, ids)

    def _advance_version(self, scope: str) -> None:
        self._shards.write_one(SET_VERSION, scope, home_shard(scope), secrets.token_bytes(12))

    def _version(self, scope: str) -> bytes | None:
        home = home_shard(scope)
        version: bytes | None = self._shards.read_one(
            home, "GET", redis_key(home, scope, "version")
        )
        return version

    def _read_cursor(self, scope: str, version: bytes | None) -> Cursor:
        ends = self._shards.read_all("GET", scope, "log_end")
        cursor = tuple(end or b"0" for end in ends.values())
        self._cached[scope] = _CachedCursor(version, cursor, time.monotonic() + RECHECK_SECONDS)
        return cursor
