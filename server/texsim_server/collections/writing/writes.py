"""The one way to change textures: read, decide, and write only if nobody else wrote in between."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from texsim.errors import AlreadyExists, FailedPrecondition, Failure, TexsimError
from texsim.v1.textures import ItemResult, Outcome, Precondition, Source, TextureUpdate
from texsim_server.collections.collection import Collection
from texsim_server.collections.metadata import nfc, normalised
from texsim_server.serving import limits
from texsim_server.serving.cancellation import checkpoint
from texsim_server.serving.failures import item_failure
from texsim_server.serving.precedence import searches
from texsim_server.stores.protocol import REVISION_BITS, Row, SourceFile, StoredTexture, Write

Decision = tuple[Outcome, Write | None]


@dataclass(frozen=True)
class Edit:
    """`decide` is given the stored texture, if there is one. It may raise, and may run again."""

    id: str
    decide: Callable[[StoredTexture | None], Decision] | Failure


def commit(
    collection: Collection,
    edits: Sequence[Edit],
    identities: Sequence[str] = (),
    dry_run: bool = False,
) -> list[ItemResult]:
    """Edits of one texture apply in order. `identities` names the vectors that they need to see."""
    results: dict[int, ItemResult] = {}
    try:
        while len(results) < len(edits):
            checkpoint()
            first: dict[str, int] = {}
            for place, edit in enumerate(edits):
                if place not in results:
                    first.setdefault(nfc(edit.id), place)
            chosen = {place: edits[place] for place in first.values()}
            results |= _attempt(collection, chosen, identities, dry_run)
    finally:
        collection.follower.catch_up()
    return [results[place] for place in range(len(edits))]


def _attempt(
    collection: Collection, edits: dict[int, Edit], identities: Sequence[str], dry_run: bool
) -> dict[int, ItemResult]:
    """The results of the edits that no other writer got ahead of."""
    stored = collection.read([edit.id for edit in edits.values()], identities)
    results, writes = {}, {}
    for place, edit in edits.items():
        searches.give_way()
        if isinstance(edit.decide, Failure):
            results[place] = ItemResult(edit.id, Outcome.FAILED, edit.decide)
            continue
        try:
            outcome, write = edit.decide(stored.get(edit.id))
        except TexsimError as error:
            results[place] = ItemResult(edit.id, Outcome.FAILED, item_failure(error))
            continue
        results[place] = ItemResult(edit.id, outcome)
        if write:
            writes[place] = write
        elif collection.store.shared and edit.id in stored:
            # This may repeat a write that was cut short before other replicas were told of it.
            writes[place] = Write(stored[edit.id].row, stored[edit.id].row)
    if dry_run or not writes:
        return results
    applied = collection.store.write(collection.scope, list(writes.values()))
    for place, is_applied in zip(writes, applied, strict=True):
        if not is_applied:
            del results[place]
    return results


def new_revision() -> int:
    return secrets.randbits(REVISION_BITS)


def source_file(source: Source | None) -> SourceFile | None:
    if source is None:
        return None
    limits.check_source(source.folder, source.path)
    return SourceFile(source.folder, source.path, source.size, source.modified_ns)


def check_precondition(wanted: Precondition | None, row: Row | None, overwrites: bool) -> None:
    """`overwrites` says whether the write would take away a stored image or vector."""
    if wanted is None:
        return
    if wanted.digest is not None and (row is None or row.digest != wanted.digest):
        raise FailedPrecondition("the stored image is not the one that was expected")
    if row is None or not overwrites:
        return
    if wanted.absent:
        raise AlreadyExists(f"a different image or vector is already stored as {row.id!r}")
    if wanted.folder is not None and row.source and row.source.folder != wanted.folder:
        raise FailedPrecondition(f"{row.id!r} came from another folder, {row.source.folder}")


def updated_row(update: TextureUpdate, row: Row) -> Row:
    check_precondition(update.precondition, row, overwrites=True)
    removed = set(map(nfc, update.remove))
    old = {} if update.replace_metadata else normalised(row.metadata)
    kept = {key: value for key, value in old.items() if key not in removed}
    metadata = {**kept, **normalised(update.metadata)}
    limits.check_metadata(metadata)
    return row._replace(metadata=metadata, source=source_file(update.source) or row.source)


def decide_update(
    collection: Collection, update: TextureUpdate, stored: StoredTexture | None
) -> Decision:
    if stored is None:
        raise collection.missing(update.id)
    row = updated_row(update, stored.row)
    if row == stored.row:
        return Outcome.UNCHANGED, None
    return Outcome.UPDATED, Write(stored.row, row._replace(revision=new_revision()))


def delete(
    collection: Collection, ids: Sequence[str], precondition: Precondition | None = None
) -> list[ItemResult]:
    def edit(id: str) -> Edit:
        def decide(stored: StoredTexture | None) -> Decision:
            if stored is None:
                raise collection.missing(id)
            check_precondition(precondition, stored.row, overwrites=True)
            return Outcome.DELETED, Write(stored.row, None)

        return Edit(id, decide)

    return commit(collection, list(map(edit, ids)))
