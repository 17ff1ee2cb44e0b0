"""One item of an ingest: its checks, and what it makes of the texture that is stored."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from texsim.errors import InvalidArgument
from texsim.v1.textures import IngestItem, Outcome, Precondition
from texsim_server.collections.features import StoredFeature
from texsim_server.collections.metadata import nfc, normalised
from texsim_server.collections.writing.writes import (
    Decision,
    check_precondition,
    new_revision,
    source_file,
)
from texsim_server.extraction.images import image_file
from texsim_server.serving import limits
from texsim_server.stores.protocol import Metadata, Row, SourceFile, StoredTexture, Write, new_key
from texsim_server.stores.vectors import pack


@dataclass
class CheckedItem:
    id: str
    original: bytes | None
    digest: str
    supplied: Mapping[str, bytes]  # vectors, by identity
    metadata: Metadata
    replaces_metadata: bool
    source: SourceFile | None
    precondition: Precondition | None
    needs_image: bool  # unless the texture is stored already

    @property
    def size(self) -> int:
        return len(self.original or b"") + sum(map(len, self.supplied.values()))

    def decide(self, extracted: Mapping[str, bytes], stored: StoredTexture | None) -> Decision:
        vectors = {**self.supplied, **extracted}
        if stored is None:
            check_precondition(self.precondition, None, overwrites=False)
            if self.original is None and self.needs_image:
                raise InvalidArgument(
                    "the item has no image, which this collection's features need"
                )
            if self.original is None and not vectors:
                raise InvalidArgument("a new texture needs an image or a vector")
            row = self._new_row(self.id, self.metadata)
            return Outcome.CREATED, Write(None, row, vectors, self.original)

        old = stored.row
        metadata = self.metadata if self.replaces_metadata else {**old.metadata, **self.metadata}
        limits.check_metadata(metadata)
        if self.original is not None and self.digest != old.digest:
            check_precondition(self.precondition, old, overwrites=True)
            # Supplied vectors describe the image that goes, if there was one.
            vectors = vectors if old.digest else {**stored.vectors, **vectors}
            return Outcome.REPLACED, Write(
                old, self._new_row(old.id, metadata), vectors, self.original
            )

        vectors = {name: v for name, v in self.supplied.items() if stored.vectors.get(name) != v}
        overwrites = any(name in stored.vectors for name in vectors)
        check_precondition(self.precondition, old, overwrites)
        outcome = Outcome.REPLACED if vectors or metadata != old.metadata else Outcome.UNCHANGED
        source = self.source or old.source
        if outcome is Outcome.UNCHANGED and source == old.source:
            return outcome, None
        # A vector that is only filled in changes the key too: a head may have been indexed without.
        key = new_key(old.id) if vectors else old.key
        row = Row(key, old.id, old.digest, old.byte_count, metadata, source, new_revision())
        return outcome, Write(old, row, vectors)

    def _new_row(self, id: str, metadata: Metadata) -> Row:
        size = len(self.original or b"")
        return Row(new_key(id), id, self.digest, size, metadata, self.source, new_revision())


def checked_item(item: IngestItem, features: Sequence[StoredFeature]) -> CheckedItem:
    id, metadata = nfc(item.id), normalised(item.metadata)
    limits.check_id(id)
    if metadata:
        limits.check_metadata(metadata)
    supplied = {feature.name: feature for feature in features if feature.entry.supplied_as}
    sent = {name.lower(): vector for name, vector in item.vectors.items()}
    if not sent.keys() <= supplied.keys():
        wanted = ", ".join(supplied) or "no feature"
        raise InvalidArgument(
            f"this collection takes vectors for {wanted}; the item has {', '.join(sent)}"
        )
    original = None if item.image is None else image_file(item.image)
    return CheckedItem(
        id,
        original,
        "" if original is None else hashlib.sha256(original).hexdigest(),
        {supplied[name].identity: pack(supplied[name].accept(sent[name])) for name in sent},
        metadata,
        bool(metadata) if item.replace_metadata is None else item.replace_metadata,
        source_file(item.source),
        item.precondition,
        needs_image=any(feature.extractor for feature in features),
    )
