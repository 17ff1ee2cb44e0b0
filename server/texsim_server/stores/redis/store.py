"""The store that replicas share: rows and vectors in Redis, originals in files."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import Any, TypeVar, cast

import numpy as np

from texsim.errors import FailedPrecondition, TexsimError
from texsim_server.stores.protocol import SERVER, Changes, Keys, Row, Write
from texsim_server.stores.redis import scripts
from texsim_server.stores.redis.history import History, Tips
from texsim_server.stores.redis.listing import KEY_BYTES, ids_after, keys_between
from texsim_server.stores.redis.originals import Originals, new_name
from texsim_server.stores.redis.records import RedisRecords
from texsim_server.stores.redis.scripts import on_shard
from texsim_server.stores.redis.shards import SHARDS, Shards, place, shard_of_id, shard_of_key

FORMAT_VERSION = 1
FORMAT_KEY = place(0, SERVER, "format")  # holds the version, a space, and the deployment's name
UPLOAD_SECONDS = 3600  # after this, a file that no row names was left by a replica that died

Item = TypeVar("Item")

log = logging.getLogger(__name__)


class RedisStore(RedisRecords):
    """See `Store` for what each method promises, and `scripts` for the layout."""

    shared = True

    def __init__(self, url: str, originals: str) -> None:
        super().__init__(Shards(url))
        self._history = History(self._shards)
        with ExitStack() as parts:
            parts.callback(self._shards.close)
            self._originals = Originals(originals)
            parts.callback(self._originals.close)
            self._deployment = self._join()
            self._parts = parts.pop_all()

    def _join(self) -> str:
        """Name a new deployment, or check that this one's format and originals are ours."""
        stamp: bytes | None = self._shards.read_one(0, "GET", FORMAT_KEY)
        if stamp is None:
            deployment = new_name()
            self._originals.mark(deployment)
            ours = f"{FORMAT_VERSION} {deployment}".encode()
            stamp = self._shards.write_one(0, "SET", FORMAT_KEY, ours, "NX", "GET") or ours
        version, _, deployment = stamp.decode().partition(" ")
        if int(version) > FORMAT_VERSION:
            raise FailedPrecondition(
                f"this Redis has format {version}, from a newer texsim; this one reads format "
                f"{FORMAT_VERSION}: upgrade texsim"
            )
        self._originals.check_mark(deployment)
        return deployment

    def put_textures(self, scope: str, writes: Sequence[Write]) -> list[int | None]:
        previous: dict[int, int | None] = dict(self._repeats(scope, writes))
        new = {at: write for at, write in enumerate(writes) if at not in previous}
        files = self._upload(scope, new)
        changes = {
            at: (shard_of_key(write.row.key), _arguments(write, files.get(at, "")))
            for at, write in new.items()
        }
        previous |= self._change_textures(scripts.PUT_TEXTURES, scope, changes)
        return [previous[at] for at in range(len(writes))]

    def _repeats(self, scope: str, writes: Sequence[Write]) -> dict[int, int]:
        """The keys of the writes that would upload an image only to change nothing, by position."""
        stored = self.rows_by_id(scope, [w.row.id for w in writes if w.original is not None])
        repeats = {}
        for at, write in enumerate(writes):
            row = stored.pop(write.row.id, None)
            if row and row.key == write.row.key:
                repeats[at] = row.key
        return repeats

    def _upload(self, scope: str, writes: Mapping[int, Write]) -> dict[int, str]:
        """Redis learns each file's name first, so that none is lost track of."""
        images = {at: write.original for at, write in writes.items() if write.original is not None}
        files = {at: new_name() for at in images}
        if files:
            self._originals.check_mark(self._deployment)
            groups = _by_shard(files, lambda at: shard_of_key(writes[at].row.key))
            self._shards.write(
                [
                    on_shard(scripts.RESERVE_FILES, s, scope, UPLOAD_SECONDS, *map(files.get, part))
                    for s, part in groups.items()
                ]
            )
            self._originals.put(scope, {files[at]: image for at, image in images.items()})
        return files

    def delete_textures(self, scope: str, ids: Sequence[str]) -> list[bool]:
        changes = {at: (shard_of_id(id), [id]) for at, id in enumerate(ids)}
        previous = self._change_textures(scripts.DELETE_TEXTURES, scope, changes)
        return [previous[at] is not None for at in range(len(ids))]

    def _change_textures(
        self, script: str, scope: str, changes: Mapping[int, tuple[int, Sequence[Any]]]
    ) -> dict[int, int | None]:
        """Takes a shard and arguments for each position. Gives the key that each had before."""
        groups = _by_shard(changes, lambda at: changes[at][0])
        commands = []
        for shard, part in groups.items():
            arguments = chain.from_iterable(changes[at][1] for at in part)
            commands.append(on_shard(script, shard, scope, scripts.REMEMBERED_WRITES, *arguments))
        replies = dict(zip(groups, self._shards.write(commands), strict=True))
        self._history.announce(scope)
        self._remove_files(scope, {shard: due for shard, (_, due) in replies.items() if due})
        return {
            at: None if key is None else int.from_bytes(key)
            for shard, (previous, _) in replies.items()
            for at, key in zip(groups[shard], previous, strict=True)
        }

    def _remove_files(self, scope: str, due: Mapping[int, list[bytes]]) -> None:
        if not due:
            return
        try:
            self._originals.check_mark(self._deployment)
            self._originals.remove(scope, [name.decode() for name in chain(*due.values())])
            self._shards.write([(s, ("ZREM", place(s, scope, "loose"), *due[s])) for s in due])
        except TexsimError as error:
            log.warning("a later write will remove the old originals: %s", error)

    def rows_by_id(self, scope: str, ids: Sequence[str]) -> dict[str, Row]:
        groups = _by_shard((id for id in ids if "\0" not in id), shard_of_id)
        replies = self._shards.read(
            [on_shard(scripts.FIND_ROWS, shard, scope, *part) for shard, part in groups.items()]
        )
        rows = (_row(int.from_bytes(row[:KEY_BYTES]), row[KEY_BYTES:]) for row in chain(*replies))
        return {row.id: row for row in rows}

    def rows_by_key(self, scope: str, keys: Sequence[int]) -> dict[int, Row]:
        return {key: _row(key, row) for key, row in self._fields(scope, "rows", keys).items()}

    def _fields(self, scope: str, part: str, keys: Sequence[int], of: str = "") -> dict[int, bytes]:
        groups, suffix = _by_shard(keys, shard_of_key), of.encode()
        replies = self._shards.read(
            [
                (s, ("HMGET", place(s, scope, part), *[k.to_bytes(KEY_BYTES) + suffix for k in g]))
                for s, g in groups.items()
            ]
        )
        found = zip(chain(*groups.values()), chain(*replies), strict=True)
        return {key: value for key, value in found if value is not None}

    def list_rows(self, scope: str, after: str, limit: int) -> list[Row]:
        rows: list[Row] = []
        for ids in ids_after(self._shards, scope, after, limit):
            while ids and len(rows) < limit:
                part, ids = ids[: limit - len(rows)], ids[limit - len(rows) :]
                rows += sorted(self.rows_by_id(scope, part).values(), key=lambda row: row.id)
            if len(rows) == limit:
                break
        return rows

    def count(self, scope: str) -> int:
        return sum(self._everywhere("HLEN", scope, "rows"))

    def _everywhere(self, command: str, scope: str, part: str) -> list[Any]:
        return self._shards.read([(s, (command, place(s, scope, part))) for s in range(SHARDS)])

    def keys(self, scope: str) -> Keys:
        return keys_between(self._shards, scope, "ids", b"-", b"+")

    def keys_labelled(self, scope: str, label: str, value: str) -> Keys:
        if "\0" in label + value:
            return np.empty(0, np.int64)
        entry = f"{label}\0{value}".encode()
        return keys_between(self._shards, scope, "labels", b"[%b\0" % entry, b"(%b\1" % entry)

    def original(self, scope: str, key: int) -> bytes | None:
        missing = None
        # A file goes only after its row does, so the row is read again when its file is gone.
        while (row := self._fields(scope, "rows", [key]).get(key)) is not None:
            id, *_, file = json.loads(row)
            if not file:
                break
            if file == missing:
                self._originals.check_mark(self._deployment)
                raise FailedPrecondition(
                    f"the image of {id!r} is missing: delete the texture and ingest it again"
                )
            if (content := self._originals.get(scope, file)) is not None:
                return content
            missing = file
        return None

    def vectors(self, scope: str, identity: str, keys: Sequence[int]) -> dict[int, bytes]:
        return self._fields(scope, "vectors", keys, identity)

    def put_vectors(self, scope: str, identity: str, vectors: Mapping[int, bytes]) -> None:
        commands = []
        for shard, keys in _by_shard(vectors, shard_of_key).items():
            pairs = chain.from_iterable((key.to_bytes(KEY_BYTES), vectors[key]) for key in keys)
            commands.append(on_shard(scripts.PUT_VECTORS, shard, scope, identity, *pairs))
        self._shards.write(commands)

    def keep_vectors(self, scope: str, identities: Sequence[str]) -> None:
        kept = {identity.encode() for identity in identities}
        unwanted = [set(held) - kept for held in self._everywhere("HKEYS", scope, "identities")]
        cursors = {shard: b"0" for shard in range(SHARDS) if unwanted[shard]}
        while cursors:
            replies = self._shards.write(
                [
                    on_shard(scripts.DELETE_VECTORS, shard, scope, cursor, *unwanted[shard])
                    for shard, cursor in cursors.items()
                ]
            )
            cursors = {s: at for s, at in zip(cursors, replies, strict=True) if at != b"0"}

    def cursor(self, scope: str) -> Hashable:
        return self._history.cursor(scope)

    def changes(self, scope: str, cursor: Hashable) -> Changes | None:
        return self._history.changes(scope, cast(Tips, cursor))

    def drop_scope(self, scope: str) -> None:
        self._shards.write(
            [(s, ("UNLINK", *[place(s, scope, p) for p in scripts.PARTS])) for s in range(SHARDS)]
        )
        self._drop_records(scope)
        self._history.forget(scope)
        self._originals.check_mark(self._deployment)
        self._originals.remove_scope(scope)

    def close(self) -> None:
        self._parts.close()


def _by_shard(items: Iterable[Item], shard_of: Callable[[Item], int]) -> dict[int, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[shard_of(item)].append(item)
    return groups


def _arguments(write: Write, file: str) -> list[Any]:
    row = write.row
    fields = [row.id, row.digest, row.byte_count, dict(row.metadata), file]
    stored = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    return [row.key.to_bytes(KEY_BYTES), stored, len(write.vectors), *chain(*write.vectors.items())]


def _row(key: int, stored: bytes) -> Row:
    return Row(key, *json.loads(stored.decode())[:-1])
