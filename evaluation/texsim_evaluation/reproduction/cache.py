"""Vectors kept on disk, so that a run resumes and holds one feature's level in memory at a time."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from texsim.errors import InvalidArgument
from texsim_features import Feature, SparseVector, Vector

_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS vectors (
        image TEXT, feature TEXT, length INTEGER NOT NULL, bins BLOB NOT NULL, indices BLOB,
        PRIMARY KEY (image, feature)
    );
"""


class VectorCache:
    """Keyed by an image's digest and a feature's identity, so nothing stale is ever read."""

    def __init__(self, path: Path) -> None:
        try:
            self._database = sqlite3.connect(path, timeout=60)
            self._database.executescript(_SCHEMA)
        except sqlite3.Error as error:
            raise InvalidArgument(f"cannot use {path} as the cache: {error}") from error

    def missing(self, image: str, features: Sequence[Feature]) -> tuple[Feature, ...]:
        rows = self._database.execute("SELECT feature FROM vectors WHERE image = ?", [image])
        kept = {identity for (identity,) in rows}
        return tuple(feature for feature in features if feature.identity not in kept)

    def put(self, image: str, features: Sequence[Feature], vectors: Sequence[Vector]) -> None:
        rows = ((image, f.identity, *_columns(v)) for f, v in zip(features, vectors, strict=True))
        with self._database:
            self._database.executemany("REPLACE INTO vectors VALUES (?, ?, ?, ?, ?)", rows)

    def get(self, image: str, feature: Feature) -> Vector:
        query = "SELECT length, bins, indices FROM vectors WHERE image = ? AND feature = ?"
        length, bins, indices = self._database.execute(query, [image, feature.identity]).fetchone()
        values = np.frombuffer(bins, "<f4")
        if indices is None:
            return values
        return SparseVector(np.frombuffer(indices, "<i4"), values, length)

    def close(self) -> None:
        self._database.close()


def _columns(vector: Vector) -> tuple[int, bytes, bytes | None]:
    if isinstance(vector, SparseVector):
        values, indices = vector.values.astype("<f4"), vector.indices.astype("<i4")
        return vector.length, values.tobytes(), indices.tobytes()
    return len(vector), vector.astype("<f4").tobytes(), None
