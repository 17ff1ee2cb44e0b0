"""Changes to metadata, sources and ids, which leave images and vectors alone."""

import json
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from texsim.v1.textures import ItemResult, TextureUpdate
from texsim.wire import MAX_BATCH
from texsim_server.collections.collection import Collection
from texsim_server.collections.metadata import nfc, normalised
from texsim_server.collections.writing.renaming import rename
from texsim_server.collections.writing.writes import Edit, commit, decide_update


def update_textures(collection: Collection, updates: Sequence[TextureUpdate]) -> list[ItemResult]:
    results = []
    for renames, alike in groupby(updates, _renames):
        if renames:
            results += rename(collection, list(alike))
        else:
            edits = [Edit(each.id, partial(decide_update, collection, each)) for each in alike]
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
