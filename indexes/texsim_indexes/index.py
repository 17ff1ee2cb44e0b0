"""An exact index that scans every row."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from texsim_features.vectors import Metric, Vector


@dataclass(frozen=True)
class Neighbours:
    keys: NDArray[np.int64]
    distances: NDArray[np.float64]
    exact: bool


def distance(a: Vector, b: Vector, metric: Metric) -> float:
    x, y = np.asarray(a, np.float64), np.asarray(b, np.float64)
    if metric == "euclidean":
        return float(np.linalg.norm(x - y))
    return float(0.5 * np.sum((x - y) ** 2 / np.maximum(x + y, 1e-300)))


class Index:
    def __init__(self, folder: Path, metric: Metric) -> None:
        self.metric = metric
        self._rows: dict[int, Vector] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, keys: ArrayLike, vectors: Sequence[Vector] | NDArray[Any]) -> None:
        self.replace([], keys, vectors)

    def remove(self, keys: ArrayLike) -> None:
        self.replace(keys, [], [])

    def replace(
        self, removed_keys: ArrayLike, keys: ArrayLike, vectors: Sequence[Vector] | NDArray[Any]
    ) -> None:
        rows = dict(self._rows)
        for key in np.asarray(removed_keys).tolist():
            rows.pop(key, None)
        self._rows = dict(zip(np.asarray(keys).tolist(), vectors, strict=True)) | rows

    def keys(self) -> NDArray[np.int64]:
        return np.array(list(self._rows), np.int64)

    def vector(self, key: int) -> Vector:
        return self._rows[key]

    def search(
        self,
        queries: Sequence[Vector] | NDArray[Any],
        n: int,
        *,
        only: ArrayLike | None = None,
        without: ArrayLike | None = None,
        exact: bool = False,
    ) -> list[Neighbours]:
        rows = self._rows
        keys = np.array(list(rows), np.int64)
        if only is not None:
            keys = keys[np.isin(keys, only)]
        if without is not None:
            keys = keys[~np.isin(keys, without)]
        found = []
        for query in queries:
            scores = np.array([distance(query, rows[key], self.metric) for key in keys])
            order = np.argsort(scores)
            order = order[scores[order] <= scores[order[:n]].max(initial=0)]
            found.append(Neighbours(keys[order], scores[order], True))
        return found

    def distances(self, keys: ArrayLike) -> NDArray[np.float64]:
        rows = [self._rows[key] for key in np.asarray(keys).tolist()]
        return np.array([[distance(a, b, self.metric) for b in rows] for a in rows])

    def measure_recall(self, n: int = 10, samples: int = 100) -> float:
        return 1.0

    def settle(self) -> None:
        pass

    def save(self) -> None:
        pass

    def close(self) -> None:
        pass
