"""Changes to metadata, sources and ids, which leave images and vectors alone."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from texsim.errors import AlreadyExists, FailedPrecondition
from texsim.v1.textures import ItemResult, Outcome, TextureUpdate
from texsim.wire import MAX_BATCH
from texsim_server.collections.collection import Collection
from texsim_server.collections.metadata import nfc, normalised
from texsim_server.collections.writes import (
    Decision,
    Edit,
    check_precondition,
    commit,
    new_revision,
    source_file,
)
from texsim_server.serving import limits
from texsim_server.serving.admission import reserve
from texsim_server.stores.protocol import REVISION_BITS, Row, StoredTexture, Write, new_key

RENAME_STEP = 128
RENAME_BYTES = 32 * 2**20


def update_textures(collection: Collection, updates: Sequence[TextureUpdate]) -> list[ItemResult]:
    results = []
    for renames, alike in groupby(updates, _renames):
        if renames:
            for group in _rename_groups(collection, list(alike)):
                results += _rename(collection, group)
        else:
            edits = [
                Edit(update.id, partial(decide_update, collection, update)) for update in alike
            ]
            results += commit(collection, edits)
    return results


def normalise_stored_text(collection: Collection) -> None:
    """Put ids and metadata in NFC. An id whose other form is stored too keeps its spelling."""
    retagged, renamed = [], []
    for page in collection.store.scan(collection.scope):
        for id, text in zip(page.ids, page.metadata, strict=True):
            if not text.isascii() or "\\u" in text:
                metadata = json.loads(text)
                if normalised(metadata) != metadata:
                    retagged.append(TextureUpdate(id))
            if nfc(id) != id:
                renamed.append(TextureUpdate(id, new_id=nfc(id)))
    updates = [*retagged, *renamed]
    for start in range(0, len(updates), MAX_BATCH):
        update_textures(collection, updates[start : start + MAX_BATCH])


def _renames(update: TextureUpdate) -> bool:
    return update.new_id is not None and nfc(update.new_id) != update.id


def _updated(update: TextureUpdate, row: Row) -> Row:
    check_precondition(update.precondition, row, overwrites=True)
    removed = set(map(nfc, update.remove))
    old = {} if update.replace_metadata else normalised(row.metadata)
    metadata = {key: old[key] for key in old if key not in removed} | {
        **normalised(update.metadata)
    }
    limits.check_metadata(metadata)
    return row._replace(metadata=metadata, source=source_file(update.source) or row.source)


def decide_update(
    collection: Collection, update: TextureUpdate, stored: StoredTexture | None
) -> Decision:
    if stored is None:
        raise collection.missing(update.id)
    row = _updated(update, stored.row)
    if row == stored.row:
        return Outcome.UNCHANGED, None
    return Outcome.UPDATED, Write(stored.row, row._replace(revision=new_revision()))


def _rename_groups(
    collection: Collection, updates: Sequence[TextureUpdate]
) -> Iterator[list[TextureUpdate]]:
    """Runs of renames that share no id, and whose images fit in memory together."""
    rows = collection.rows_by_id([update.id for update in updates])
    group: list[TextureUpdate] = []
    used: set[str] = set()
    size = 0
    for update in updates:
        ids = {nfc(update.id), nfc(update.new_id or "")}
        if used & ids or size > RENAME_BYTES or len(group) == RENAME_STEP:
            yield group
            group, used, size = [], set(), 0
        group.append(update)
        used |= ids
        size += rows[update.id].byte_count if update.id in rows else 0
        reserve(size, wait=True)
    yield group


def _rename(collection: Collection, updates: Sequence[TextureUpdate]) -> list[ItemResult]:
    """Copy and then delete, as two ids may be on two shards. A search may see both at once."""
    identities = [feature.identity for feature in collection.features()]
    sources = collection.read([update.id for update in updates], identities, originals=True)
    copies = [
        Edit(nfc(update.new_id or ""), partial(_copy, collection, update, sources.get(update.id)))
        for update in updates
    ]
    results = {
        update.id: replace(result, id=update.id)
        for update, result in zip(updates, commit(collection, copies), strict=True)
    }
    copied = [update for update in updates if results[update.id].outcome is Outcome.UPDATED]
    removals = [Edit(u.id, partial(_remove_source, sources[u.id].row)) for u in copied]
    undone = []
    for update, result in zip(copied, commit(collection, removals), strict=True):
        if result.error:
            results[update.id] = result
            undo = partial(_remove_copy, sources[update.id].row)
            undone.append(Edit(nfc(update.new_id or ""), undo))
    commit(collection, undone)
    return list(results.values())


def _copy(
    collection: Collection,
    update: TextureUpdate,
    source: StoredTexture | None,
    taken: StoredTexture | None,
) -> Decision:
    id = nfc(update.new_id or "")
    limits.check_id(id)
    if source is None:
        raise collection.missing(update.id)
    if source.row.id == id:
        return Outcome.UNCHANGED, decide_update(collection, update, taken)[
            1
        ]  # only another spelling
    revision = _revision_of_copy(source.row)
    row = _updated(update, source.row)._replace(key=new_key(id), id=id, revision=revision)
    if taken is None:
        return Outcome.UPDATED, Write(None, row, source.vectors, source.original)
    if taken.row.revision != revision:
        raise AlreadyExists(f"there is already a texture {id!r}")
    return Outcome.UPDATED, None


def _revision_of_copy(row: Row) -> int:
    """Not random, so that a rename that was cut short knows its own copy when it is repeated."""
    return (row.key ^ row.revision) % (1 << REVISION_BITS)


def _remove_source(source: Row, stored: StoredTexture | None) -> Decision:
    if stored is None or stored.row.key != source.key:
        return Outcome.DELETED, None  # it has gone already, and the copy may be all that is left
    if stored.row.revision != source.revision:
        raise FailedPrecondition(f"texture {source.id!r} changed while it was being renamed")
    return Outcome.DELETED, Write(stored.row, None)


def _remove_copy(source: Row, stored: StoredTexture | None) -> Decision:
    if stored is None or stored.row.revision != _revision_of_copy(source):
        return Outcome.UNCHANGED, None
    return Outcome.DELETED, Write(stored.row, None)
