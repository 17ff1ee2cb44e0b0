"""The store that replicas share: rows and vectors in Redis, originals in files."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from typing import Any

from texsim.errors import TexsimError
from texsim_server.stores.protocol import (
    LostOriginal,
    Page,
    Row,
    SourceFile,
    StoredTexture,
    Write,
    to_json,
)
from texsim_server.stores.redis import scripts
from texsim_server.stores.redis.changelog import LOG_LENGTH, RedisChangeLog
from texsim_server.stores.redis.deployment import join
from texsim_server.stores.redis.keys import (
    KEY_BYTES,
    SHARDS,
    by_shard,
    home_shard,
    redis_key,
    shard_of_id,
    shard_of_key,
)
from texsim_server.stores.redis.originals import ImageFiles, new_name
from texsim_server.stores.redis.records import RedisRecords
from texsim_server.stores.redis.shards import Shards

UPLOAD_SECONDS = 3600  # after this, a file that no row names was left by a replica that died
STEP = 200  # rows or ids a shard, few enough not to keep Redis from its other clients

log = logging.getLogger(__name__)


class RedisStore(RedisRecords, RedisChangeLog):
    """See `Store` for what each method promises, and `scripts` for the layout."""

    shared = True

    def __init__(self, url: str, originals: str) -> None:
        super().__init__(Shards(url))
        with ExitStack() as parts:
            parts.callback(self._shards.close)
            self._originals = ImageFiles(originals)
            parts.callback(self._originals.close)
            self._deployment = join(self._shards, self._originals)
            self._shards.expect(self._deployment)
            self._parts = parts.pop_all()

    def write(self, scope: str, writes: Sequence[Write]) -> list[bool]:
        groups = by_shard(writes, lambda write: shard_of_id(write.id))
        files = self._upload(scope, writes)
        arguments = {
            shard: [LOG_LENGTH, *chain(*(_arguments(w, files.get(w.id, "")) for w in group))]
            for shard, group in groups.items()
        }
        needs_room = any(write.vectors or write.new not in (None, write.old) for write in writes)
        script = replace(scripts.WRITE_TEXTURES, when_full=not needs_room)
        applied: dict[str, int] = {}
        orphans = {}
        for shard, (results, due) in self._shards.write(script, scope, arguments).items():
            applied.update(zip((write.id for write in groups[shard]), results, strict=True))
            if due:
                orphans[shard] = due
        self._advance_version(scope)  # even if nothing changed: this may repeat a write cut short
        if orphans:
            self._remove_files(scope, orphans)
        return [bool(applied[write.id]) for write in writes]

    def _upload(self, scope: str, writes: Sequence[Write]) -> dict[str, str]:
        """Gives each image's file, by id. Redis learns the names first, so that none is lost."""
        images = {w.id: w.original for w in writes if w.original and not w.keeps_content}
        files = {id: new_name() for id in images}
        if files:
            self._originals.check_marker(self._deployment)
            groups = by_shard(files, shard_of_id).items()
            names = {shard: [UPLOAD_SECONDS, *map(files.get, ids)] for shard, ids in groups}
            self._shards.write(scripts.RESERVE_FILES, scope, names)
            self._originals.put(scope, {files[id]: image for id, image in images.items()})
        return files

    def _remove_files(self, scope: str, orphans: Mapping[int, list[bytes]]) -> None:
        try:
            self._originals.check_marker(self._deployment)
            self._originals.remove(scope, [name.decode() for name in chain(*orphans.values())])
            self._shards.write(scripts.FORGET_FILES, scope, orphans)
        except TexsimError as error:
            log.warning("a later write will remove the old originals: %s", error)

    def read(
        self, scope: str, ids: Sequence[str], identities: Sequence[str], originals: bool = False
    ) -> dict[str, StoredTexture]:
        textures: dict[str, StoredTexture] = {}
        missing: dict[str, str] = {}  # a file goes only after its row, so the row is read again
        while ids:
            found, ids = list(self._find(scope, ids, identities)), []
            images = self._originals.get(
                scope, [file for _, file, _ in found if originals and file]
            )
            for row, file, vectors in found:
                if file not in images or images[file] is not None:
                    textures[row.id] = StoredTexture(row, vectors, images.get(file))
                elif missing.get(row.id) != file:
                    missing[row.id] = file
                    ids.append(row.id)
                else:
                    self._originals.check_marker(self._deployment)
                    raise LostOriginal(
                        f"the image of {row.id!r} is missing: delete it and ingest it again"
                    )
        return textures

    def rows_by_id(self, scope: str, ids: Sequence[str]) -> dict[str, Row]:
        return {row.id: row for row, _, _ in self._find(scope, ids, ())}

    def _find(
        self, scope: str, ids: Sequence[str], identities: Sequence[str]
    ) -> Iterator[tuple[Row, str, dict[str, bytes]]]:
        """Each row, with its file and its vectors."""
        groups = by_shard((id for id in ids if "\0" not in id), shard_of_id)
        commands = {
            shard: scripts.READ_TEXTURES.reading(
                shard, scope, [len(identities), *identities, *part]
            )
            for shard, part in groups.items()
        }
        for key, stored, *vectors in chain(*self._shards.read(commands).values()):
            id, digest, byte_count, metadata, file, *later = json.loads(stored.decode())
            source, revision = later or (None, 0)
            source = source and SourceFile(*source)
            row = Row(int.from_bytes(key), id, digest, byte_count, metadata, source, revision)
            held = zip(identities, vectors, strict=True)
            yield row, file, {identity: vector for identity, vector in held if vector is not None}

    def list_rows(self, scope: str, after: str, limit: int) -> list[Row]:
        rows: list[Row] = []
        while len(rows) < limit and (ids := self._ids_after(scope, after, limit - len(rows))):
            rows += sorted(self.rows_by_id(scope, ids).values(), key=lambda row: row.id)
            after = ids[-1]
        return rows

    def _ids_after(self, scope: str, after: str, limit: int) -> list[str]:
        """The next few, in order. Most likely there are `limit`, if that many follow."""
        step = min(2 * limit // len(SHARDS) + 8, STEP)
        start = b"[" + after.partition("\0")[0].encode() + b"\1"
        replies = self._shards.read_all("ZRANGEBYLEX", scope, "ids", start, "+", "LIMIT", 0, step)
        pages = [
            [member[: -1 - KEY_BYTES].decode() for member in page] for page in replies.values()
        ]
        # Past the end of the first full page to end, its shard may have ids that were not sent.
        end = min((page[-1] for page in pages if len(page) == step), default=None)
        return sorted(id for id in chain(*pages) if end is None or id <= end)[:limit]

    def scan(self, scope: str) -> Iterator[Page]:
        cursors = dict.fromkeys(SHARDS, 0)
        while cursors:
            replies = self._shards.read(
                {
                    shard: ("HSCAN", redis_key(shard, scope, "rows"), cursor, "COUNT", STEP)
                    for shard, cursor in cursors.items()
                }
            )
            cursors = {shard: cursor for shard, (cursor, _) in replies.items() if cursor}
            stored = {key: row for _, part in replies.values() for key, row in part.items()}
            if rows := json.loads(b"[%b]" % b",".join(stored.values())):
                keys = list(map(int.from_bytes, stored))
                yield Page(keys, [row[0] for row in rows], [to_json(row[3]) for row in rows])

    def count(self, scope: str) -> int:
        return sum(self._shards.read_all("HLEN", scope, "rows").values())

    def vectors(self, scope: str, identity: str, keys: Sequence[int]) -> dict[int, bytes]:
        groups, commands = by_shard(keys, shard_of_key), {}
        for shard, group in groups.items():
            fields = [key.to_bytes(KEY_BYTES) + identity.encode() for key in group]
            commands[shard] = "HMGET", redis_key(shard, scope, "vectors"), *fields
        replies = self._shards.read(commands)
        found = zip(chain(*groups.values()), chain(*replies.values()), strict=True)
        return {key: vector for key, vector in found if vector is not None}

    def put_vectors(self, scope: str, identity: str, vectors: Mapping[int, bytes]) -> None:
        arguments = {
            shard: [identity, *chain(*((key.to_bytes(KEY_BYTES), vectors[key]) for key in keys))]
            for shard, keys in by_shard(vectors, shard_of_key).items()
        }
        self._shards.write(scripts.PUT_VECTORS, scope, arguments)

    def keep_vectors(self, scope: str, identities: Sequence[str]) -> None:
        kept = {identity.encode() for identity in identities}
        held = self._shards.read_all("HKEYS", scope, "identities")
        unwanted = {shard: set(held[shard]) - kept for shard in SHARDS}
        cursors = {shard: b"0" for shard in SHARDS if unwanted[shard]}
        while cursors:
            arguments = {shard: [cursor, *unwanted[shard]] for shard, cursor in cursors.items()}
            replies = self._shards.write(scripts.DELETE_VECTORS, scope, arguments)
            cursors = {shard: cursor for shard, cursor in replies.items() if cursor != b"0"}

    def drop_scope(self, scope: str) -> None:
        self._shards.write(scripts.DELETE_KEYS, scope, dict.fromkeys(SHARDS, ()))
        at_home = ["version", "kinds", *(f"records:{kind}" for kind in self.record_kinds(scope))]
        self._shards.write_one(
            replace(scripts.DELETE_KEYS, parts=at_home), scope, home_shard(scope)
        )
        self._cached.pop(scope, None)
        self._originals.check_marker(self._deployment)
        self._originals.remove_scope(scope)

    def close(self) -> None:
        self._parts.close()


def _arguments(write: Write, file: str) -> list[Any]:
    """As `WRITE_TEXTURES` takes them."""
    row, expected = write.new, "" if write.old is None else write.old.revision
    if row is None:
        return ["delete", write.id, expected, "", "", "", "", 0]
    action = "update" if write.keeps_content else "replace"
    if row == write.old and not write.vectors:
        action = "confirm"
    before = to_json([row.id, row.digest, row.byte_count, dict(row.metadata)]).removesuffix("]")
    after = to_json([row.source, row.revision]).removeprefix("[")
    vectors = len(write.vectors), *chain(*write.vectors.items())
    return [action, row.id, expected, row.key.to_bytes(KEY_BYTES), before, file, after, *vectors]
