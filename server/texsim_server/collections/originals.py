"""Work on a collection's stored images. One that cannot be read fails alone."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from texsim_features import Feature, ImageError
from texsim_features.decoding import READING_VERSION, StoredImage
from texsim_server.collections.features import StoredFeature
from texsim_server.extraction.executors import Executor, extract_all, in_order
from texsim_server.stores.protocol import NO_VECTOR, LostOriginal, Row, Store, StoredTexture
from texsim_server.stores.vectors import pack

# Kept among a texture's vectors. Raise the first number when `fingerprint_of` changes.
FINGERPRINT = f"fingerprint-1-{READING_VERSION}"

Task = Callable[[Sequence[Feature], bytes, int], Any]  # takes features, an image and the size

log = logging.getLogger(__name__)


class Originals:
    def __init__(self, store: Store, scope: str, size: int, executor: Executor) -> None:
        self._store = store
        self._scope = scope
        self._size = size
        self._executor = executor

    def map(
        self, task: Task, features: Sequence[Feature], ids: Sequence[str]
    ) -> Iterator[tuple[Row, Any]]:
        """The task's result for each of these that has an image; None where it cannot be read."""
        rows: deque[Row] = deque()

        def arguments() -> Iterator[tuple[Task, bytes, int]]:
            for row, image in self._images(ids):
                rows.append(row)
                yield task, image, self._size

        for result, problem in in_order(self._executor, _attempt, features, arguments()):
            row = rows.popleft()
            if problem:
                log.warning("cannot read the original of %r: %s", row.id, problem)
            yield row, result

    def _images(self, ids: Sequence[str]) -> Iterator[tuple[Row, bytes]]:
        for id in ids:
            try:
                texture = self._store.read(self._scope, [id], (), originals=True).get(id)
            except LostOriginal:
                yield from (
                    (row, b"") for row in self._store.rows_by_id(self._scope, [id]).values()
                )
                continue
            if texture and texture.original is not None:
                yield texture.row, texture.original

    def extract(self, features: Sequence[Feature], ids: Sequence[str]) -> int:
        """Store these features' vectors, decoding each image once. Gives the number of images."""
        results = list(self.map(extract_all, features, ids))
        for place, feature in enumerate(features if results else ()):
            packed = {row.key: pack(found[place]) if found else NO_VECTOR for row, found in results}
            self._store.put_vectors(self._scope, feature.identity, packed)
        return len(results)

    def with_vectors(
        self, sources: Sequence[StoredFeature], ids: Sequence[str]
    ) -> dict[str, StoredTexture]:
        """Those of these textures that exist. Vectors that they lack are extracted first."""
        identities = [source.identity for source in sources]
        extractors = {source.identity: source.extractor for source in sources if source.extractor}
        textures: dict[str, StoredTexture] = {}
        while ids:
            found = self._store.read(self._scope, ids, identities)
            lacking = {
                id: names
                for id, texture in found.items()
                if texture.row.digest and (names := extractors.keys() - texture.vectors.keys())
            }
            textures |= {id: texture for id, texture in found.items() if id not in lacking}
            ids = list(lacking)
            self.extract([extractors[name] for name in set().union(*lacking.values())], ids)
        return textures


def _attempt(features: Sequence[Feature], task: Task, image: bytes, size: int) -> tuple[Any, str]:
    try:
        return task(features, StoredImage(image), size), ""
    except ImageError as error:
        return None, str(error)
