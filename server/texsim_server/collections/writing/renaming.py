"""Renaming textures. Two ids may be on two shards, so it is a copy and then a delete.

A record of the moves is written first. If the server dies in between, the next one to open the
collection finds the record and deletes what had been copied.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from texsim.errors import AlreadyExists, FailedPrecondition
from texsim.v1.textures import ItemResult, Outcome, TextureUpdate
from texsim_server.collections.collection import Collection
from texsim_server.collections.metadata import nfc
from texsim_server.collections.writing.moves import Move, end_moves, pending_moves
from texsim_server.collections.writing.writes import (
    Decision,
    Edit,
    commit,
    decide_update,
    updated_row,
)
from texsim_server.serving import limits
from texsim_server.serving.admission import reserve
from texsim_server.serving.cancellation import checkpoint, uninterrupted
from texsim_server.stores.protocol import REVISION_BITS, StoredTexture, Write, new_key
from texsim_server.stores.records import name_by_time

GROUP = 128
GROUP_BYTES = 32 * 2**20


def rename(collection: Collection, updates: Sequence[TextureUpdate]) -> list[ItemResult]:
    results = []
    for group in _groups(collection, updates):
        checkpoint()
        with uninterrupted():
            results += _rename_group(collection, group)
    return results


def finish_renames(collection: Collection) -> None:
    """Those that were cut short. It is safe even if another replica is still at work on them."""
    pending = pending_moves(collection)
    for name in pending.names():
        moves = pending.find(name) or []
        copies = collection.rows_by_id([move.new_id for move in moves])
        revisions = {id: row.revision for id, row in copies.items()}
        copied = [move for move in moves if revisions.get(move.new_id) == _revision_of_copy(move)]
        _remove_sources(collection, name, copied)


def _groups(
    collection: Collection, updates: Sequence[TextureUpdate]
) -> Iterator[list[TextureUpdate]]:
    """Runs of renames that share no id, and whose images fit in memory together."""
    rows = collection.rows_by_id([update.id for update in updates])
    group: list[TextureUpdate] = []
    used: set[str] = set()
    size = 0
    for update in updates:
        ids = {nfc(update.id), _new_id(update)}
        if used & ids or size > GROUP_BYTES or len(group) == GROUP:
            yield group
            group, used, size = [], set(), 0
        group.append(update)
        used |= ids
        size += rows[update.id].byte_count if update.id in rows else 0
        reserve(size, wait=True)
    yield group


def _new_id(update: TextureUpdate) -> str:
    return nfc(update.new_id or "")


def _rename_group(collection: Collection, updates: Sequence[TextureUpdate]) -> list[ItemResult]:
    identities = [feature.identity for feature in collection.features()]
    sources = collection.read([update.id for update in updates], identities, originals=True)
    moves = {}
    for update in updates:
        if (source := sources.get(update.id)) and source.row.id != _new_id(update):
            row = source.row
            moves[update.id] = Move(row.id, _new_id(update), row.key, row.revision)
    name = name_by_time()
    pending_moves(collection).put(name, list(moves.values()))

    edits = [Edit(_new_id(u), partial(_copy, collection, u, sources, moves)) for u in updates]
    results = {u.id: result for u, result in zip(updates, commit(collection, edits), strict=True)}
    copied = {id: move for id, move in moves.items() if not results[id].error}
    removals = _remove_sources(collection, name, list(copied.values()))
    failed = {id: removal for id, removal in zip(copied, removals, strict=True) if removal.error}
    commit(collection, [Edit(moves[id].new_id, partial(_remove_copy, moves[id])) for id in failed])
    return [replace(result, id=id) for id, result in (results | failed).items()]


def _remove_sources(collection: Collection, name: str, copied: Sequence[Move]) -> list[ItemResult]:
    """One that has changed since it was copied stays, and fails."""
    removals = commit(collection, [Edit(m.old_id, partial(_remove_source, m)) for m in copied])
    made = [move for move, removal in zip(copied, removals, strict=True) if not removal.error]
    end_moves(collection, name, made)
    return removals


def _copy(
    collection: Collection,
    update: TextureUpdate,
    sources: Mapping[str, StoredTexture],
    moves: Mapping[str, Move],
    taken: StoredTexture | None,
) -> Decision:
    id = _new_id(update)
    limits.check_id(id)
    if update.id not in sources:
        raise collection.missing(update.id)
    if update.id not in moves:  # the old id was only another spelling of the new one
        return decide_update(collection, update, taken)
    source, revision = sources[update.id], _revision_of_copy(moves[update.id])
    row = updated_row(update, source.row)._replace(key=new_key(id), id=id, revision=revision)
    if taken is None:
        return Outcome.UPDATED, Write(None, row, source.vectors, source.original)
    if taken.row.revision != revision:
        raise AlreadyExists(f"there is already a texture {id!r}")
    return Outcome.UPDATED, None


def _revision_of_copy(move: Move) -> int:
    """Not random, so that a rename that was cut short can tell its own copy."""
    return (move.key ^ move.revision) % (1 << REVISION_BITS)


def _remove_source(move: Move, stored: StoredTexture | None) -> Decision:
    if stored is None or stored.row.key != move.key:
        return Outcome.DELETED, None  # it has gone already, and the copy may be all that is left
    if stored.row.revision != move.revision:
        raise FailedPrecondition(f"texture {move.old_id!r} changed while it was being renamed")
    return Outcome.DELETED, Write(stored.row, None)


def _remove_copy(move: Move, stored: StoredTexture | None) -> Decision:
    if stored is None or stored.row.revision != _revision_of_copy(move):
        return Outcome.UNCHANGED, None
    return Outcome.DELETED, Write(stored.row, None)
