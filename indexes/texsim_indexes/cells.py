"""FAISS's inverted file over a sketch's leading axes: a query visits only the cells near it."""

from dataclasses import dataclass, replace
from functools import cache
from types import ModuleType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from texsim_indexes.fitting import Checkpoint
from texsim_indexes.layout import Integers
from texsim_indexes.rows import Mask
from texsim_indexes.sketch import Point, Sketch
from texsim_numerics.vectors import Floats

AXES = 128
BATCH = 8192


@dataclass(frozen=True, eq=False)
class Cells:
    """FAISS is unsafe when written while searched, so this never changes: it is copied."""

    file: Any  # a faiss.IndexIVFPQFastScan, whose ids are slots
    rotation: Floats  # spreads the variance evenly over the 4-bit codes
    end: int  # slots from here on are newer than the file

    @classmethod
    def fit(cls, sketch: Sketch, alive: Mask, checkpoint: Checkpoint) -> Self:
        faiss, random = _faiss(), np.random.default_rng(0)
        axes, slots = min(AXES, len(sketch.steps)), np.flatnonzero(alive)
        count = int(2 * len(slots) ** 0.5)
        rotation = np.linalg.qr(random.standard_normal((axes, axes)))[0].astype(np.float32)
        points = _points(sketch, random.permutation(slots)[: 32 * count], rotation)
        centres = points[:count]
        for _ in range(6):
            checkpoint()
            means = faiss.Kmeans(axes, count, niter=1, min_points_per_centroid=1)
            means.train(points, init_centroids=centres)
            centres = means.centroids
        file = faiss.index_factory(axes, f"IVF{count},PQ{axes}x4fs")
        file.quantizer.add(centres)
        # Coding offsets from a cell's centre doubles a search's cost. Tight clusters need it.
        points = points[:2048]
        within_cells = np.median(file.quantizer.search(points, 1)[0])
        file.by_residual = bool(within_cells < 0.1 * points.var(axis=0).sum())
        file.train(points)
        return cls(file, rotation, 0).covering(sketch, alive, checkpoint)

    @classmethod
    def from_bytes(cls, data: NDArray[np.uint8], rotation: Floats, end: int) -> Self:
        return cls(_faiss().deserialize_index(data), rotation, end)

    def to_bytes(self) -> NDArray[np.uint8]:
        return np.asarray(_faiss().serialize_index(self.file))

    def covering(self, sketch: Sketch, alive: Mask, checkpoint: Checkpoint) -> Self:
        """A copy that also holds the newer rows."""
        file = _faiss().clone_index(self.file)
        slots = self.end + np.flatnonzero(alive[self.end :])
        for first in range(0, len(slots), BATCH):
            checkpoint()
            batch = slots[first : first + BATCH]
            file.add_with_ids(_points(sketch, batch, self.rotation), batch)
        return replace(self, file=file, end=len(alive))

    @property
    def count(self) -> int:
        return int(self.file.nlist)

    def candidates(self, point: Point, probes: int, wanted: int) -> Integers:
        """The likeliest slots in the nearest `probes` cells, padded with -1."""
        faiss = _faiss()
        rotated = point.coordinates[: len(self.rotation)] @ self.rotation
        scores, slots = np.empty(wanted, np.float32), np.empty(wanted, np.int64)
        pointer = faiss.swig_ptr
        settings = _settings(probes)
        self.file.search_c(1, pointer(rotated), wanted, pointer(scores), pointer(slots), settings)
        return slots


def _points(sketch: Sketch, slots: Integers, rotation: Floats) -> Floats:
    axes = len(rotation)
    return np.asarray((sketch.codes[slots, :axes] * sketch.steps[:axes]) @ rotation)


@cache
def _settings(probes: int) -> Any:
    return _faiss().SearchParametersIVF(nprobe=probes)


def _faiss() -> ModuleType:
    """FAISS, imported only once an index is large, and held to the calling thread."""
    import faiss

    faiss.omp_set_num_threads(1)  # OpenMP keeps this setting for each thread
    module: ModuleType = faiss
    return module
