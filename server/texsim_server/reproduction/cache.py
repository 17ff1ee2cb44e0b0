"""Vectors kept on disk, so that a run resumes and holds one feature's level in memory at a time."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from texsim.errors import InvalidArgument
from texsim_features import Feature, Vector
from texsim_server.stores.vectors import pack, unpack

_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS vectors (
        image TEXT, feature TEXT, vector BLOB NOT NULL, PRIMARY KEY (image, feature)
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
        rows = ((image, f.identity, pack(v)) for f, v in zip(features, vectors, strict=True))
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def get(self, image: str, feature: Feature) -> Vector:
        query = "SELECT vector FROM vectors WHERE image = ? AND feature = ?"
        return unpack(self._database.execute(query, [image, feature.identity]).fetchone()[0])

    def close(self) -> None:
        self._database.close()
