"""Following a scope's changes: a Redis Stream in each shard, and one word that sums them up.

A cursor is the tips of all the streams. Reading them for each search would be slow, so a writer
gives the scope's *head* a new random value after its shards and before it answers: while the
head stays the same, nothing more has been acknowledged. A writer may die in between, so the tips
are read every `RECHECK_SECONDS` all the same.
"""

import secrets
import struct
import time
from typing import NamedTuple

from texsim_server.stores.protocol import Changes
from texsim_server.stores.redis import scripts
from texsim_server.stores.redis.shards import SHARDS, Shards, home_of, place

RECHECK_SECONDS = 2.0
START = b"0"

Tips = tuple[bytes, ...]


class _Sighting(NamedTuple):
    head: bytes | None
    tips: Tips
    expiry: float


class History:
    def __init__(self, shards: Shards) -> None:
        self._shards = shards
        self._seen: dict[str, _Sighting] = {}

    def announce(self, scope: str) -> None:
        """Also after a write that changed nothing: it may repeat one that was cut short."""
        home, head = _head(scope)
        self._shards.write_one(home, "EVAL", scripts.ANNOUNCE, 1, head, secrets.token_bytes(12))

    def forget(self, scope: str) -> None:
        home, head = _head(scope)
        self._shards.write_one(home, "DEL", head)
        self._seen.pop(scope, None)

    def cursor(self, scope: str) -> Tips:
        head = self._read_head(scope)
        seen = self._seen.get(scope)
        if seen and seen.head == head and time.monotonic() < seen.expiry:
            return seen.tips
        return self._read_tips(scope, head)

    def changes(self, scope: str, cursor: Tips) -> Changes | None:
        tips = self._read_tips(scope, self._read_head(scope))
        moved = [shard for shard in range(SHARDS) if tips[shard] != cursor[shard]]
        streams = self._shards.read(
            [(s, ("XRANGE", place(s, scope, "changes"), b"(" + cursor[s], tips[s])) for s in moved]
        )
        present: dict[int, bool] = {}
        for shard, entries in zip(moved, streams, strict=True):
            # Each entry names the one before. Trimming breaks the chain, and so does a Redis that
            # went back in time, whatever it has taken in since.
            reached = cursor[shard]
            for entry, (_, before, _, events) in entries:
                if before != reached:
                    return None
                reached = entry
                present |= {key: sign == b"+" for sign, key in struct.iter_unpack(">cq", events)}
            if reached != tips[shard]:
                return None
        return Changes(tips, present)

    def _read_head(self, scope: str) -> bytes | None:
        home, name = _head(scope)
        head: bytes | None = self._shards.read_one(home, "GET", name)
        return head

    def _read_tips(self, scope: str, head: bytes | None) -> Tips:
        replies = self._shards.read([(s, ("GET", place(s, scope, "tip"))) for s in range(SHARDS)])
        tips = tuple(tip or START for tip in replies)
        self._seen[scope] = _Sighting(head, tips, time.monotonic() + RECHECK_SECONDS)
        return tips


def _head(scope: str) -> tuple[int, str]:
    home = home_of(scope)
    return home, place(home, scope, "head")
