"""Reading the sorted sets of every shard, in steps too small to keep Redis from other clients."""

from collections.abc import Iterator

import numpy as np

from texsim_server.stores.protocol import Keys
from texsim_server.stores.redis import scripts
from texsim_server.stores.redis.shards import SHARDS, Shards, place

PAGE = 500  # members a shard
KEY_BYTES = 8


def keys_between(shards: Shards, scope: str, part: str, low: bytes, high: bytes) -> Keys:
    """The keys that end the members between two bounds of ZRANGEBYLEX."""
    pages = []
    starts = dict.fromkeys(range(SHARDS), low)
    while starts:
        replies = shards.read(
            [
                (s, ("EVAL", scripts.PAGE_OF_KEYS, 1, place(s, scope, part), start, high, PAGE))
                for s, start in starts.items()
            ]
        )
        pages += [keys for keys, _ in replies]
        starts = {
            shard: b"(" + last
            for shard, (keys, last) in zip(starts, replies, strict=True)
            if len(keys) == PAGE * KEY_BYTES
        }
    return np.frombuffer(b"".join(pages), ">i8").astype(np.int64)


def ids_after(shards: Shards, scope: str, after: str, wanted: int) -> Iterator[list[str]]:
    """Runs of ids, in order. The first run most likely has `wanted` of them, if there are."""
    step = min(2 * wanted // SHARDS + 8, PAGE)
    while True:
        low = b"[" + after.partition("\0")[0].encode() + b"\1"
        replies = shards.read(
            [
                (shard, ("ZRANGEBYLEX", place(shard, scope, "ids"), low, "+", "LIMIT", 0, step))
                for shard in range(SHARDS)
            ]
        )
        pages = [[member[: -1 - KEY_BYTES].decode() for member in reply] for reply in replies]
        # Past the end of the first full page to end, its shard may have ids that were not sent.
        end = min((page[-1] for page in pages if len(page) == step), default=None)
        yield sorted(id for page in pages for id in page if end is None or id <= end)
        if end is None:
            return
        after = end
