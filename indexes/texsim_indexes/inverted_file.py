"""FAISS's inverted file with 4-bit codes: a query visits only the cells near it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import faiss
import numpy as np
from numpy.typing import NDArray

from texsim_indexes.layout import Integers, Mask
from texsim_indexes.selection import Selection
from texsim_numerics.vectors import Floats

Points = Callable[[Integers], Floats]  # slots -> their points in a Euclidean space
BATCH = 8192
LIMIT = 1e6  # in typical distances from the centre: clipping there keeps FAISS's sums finite


@dataclass(frozen=True, eq=False)
class InvertedFile:
    """FAISS is unsafe when written while searched, so this never changes: it is copied."""

    index: Any  # a faiss.IndexIVFPQFastScan, whose ids are slots
    centre: NDArray[np.float64]
    scale: float
    rotation: Floats  # spreads the variance evenly over the codes
    end: int = 0  # slots from here on are newer than the file

    @classmethod
    def train(cls, points_of: Points, alive: Mask, checkpoint: Callable[[], None]) -> Self:
        faiss.omp_set_num_threads(1)  # OpenMP keeps this setting for each thread
        random, slots = np.random.default_rng(0), np.flatnonzero(alive)
        cells = int(4 * len(slots) ** 0.5)
        points = points_of(random.permutation(slots)[: 24 * cells])
        length, few = points.shape[1], points[:2048].astype(np.float64)
        centre = np.median(few, axis=0)
        scale = 1 / (float(np.median(np.linalg.norm(few - centre, axis=1))) or 1)
        rotation = np.linalg.qr(random.standard_normal((length, length)))[0].astype(np.float32)
        index = faiss.index_factory(length, f"IVF{cells},PQ{length}x4fs")
        file = cls(index, centre, scale, rotation)
        points = np.concatenate([file.transform(part) for part in np.array_split(points, 16)])
        centroids = points[:cells]
        for _ in range(5):
            checkpoint()
            means = faiss.Kmeans(length, cells, niter=1, min_points_per_centroid=1)
            means.train(points, init_centroids=centroids)
            centroids = means.centroids
        index.quantizer.add(centroids)
        # Coding offsets from a cell's centroid doubles a search's cost. Tight clusters need it.
        within_cells = np.median(index.quantizer.search(points[-2048:], 1)[0])
        index.by_residual = bool(within_cells < 0.03)
        index.train(points[-2048:])
        return file.extended(points_of, alive, checkpoint)

    def extended(self, points_of: Points, alive: Mask, checkpoint: Callable[[], None]) -> Self:
        """A copy that also holds the newer rows."""
        faiss.omp_set_num_threads(1)
        index = faiss.clone_index(self.index)
        slots = self.end + np.flatnonzero(alive[self.end :])
        for first in range(0, len(slots), BATCH):
            checkpoint()
            batch = slots[first : first + BATCH]
            index.add_with_ids(self.transform(points_of(batch)), batch)
        return replace(self, index=index, end=len(alive))

    @classmethod
    def from_arrays(cls, index: NDArray[np.uint8], **fields: Any) -> Self:
        return cls(faiss.deserialize_index(index), **fields)

    def to_arrays(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return fields | {"index": faiss.serialize_index(self.index)}

    @cached_property
    def cells(self) -> int:
        return int(self.index.nlist)

    def transform(self, points: Floats) -> Floats:
        scaled = ((points - self.centre) * self.scale).clip(-LIMIT, LIMIT)
        return np.asarray(scaled.astype(np.float32) @ self.rotation)

    def search(
        self, point: Floats, selection: Selection, probes: int, count: int, n: int
    ) -> tuple[Integers, float]:
        """The `count` likeliest slots in the nearest `probes` cells, for a transformed point.

        Also the *margin*: the squared distance of the last cell over that of the n-th slot.
        """
        faiss.omp_set_num_threads(1)
        pointer, probes = faiss.swig_ptr, min(probes, self.cells)
        cell_distances, cells = np.empty(probes, np.float32), np.empty(probes, np.int64)
        self._centroids.search_c(1, pointer(point), probes, pointer(cell_distances), pointer(cells))
        settings = faiss.SearchParametersIVF()
        settings.nprobe = probes
        if len(selection) < len(selection.allowed):
            selector = faiss.IDSelectorBitmap(len(selection.bitmap), pointer(selection.bitmap))
            settings.sel = selector
        distances, slots = np.empty(count, np.float32), np.empty(count, np.int64)
        arrays = map(pointer, (cells, cell_distances, distances, slots))
        self.index.search_preassigned_c(1, pointer(point), count, *arrays, False, settings)
        if slots[-1] < 0:  # FAISS pads a short result
            return slots[slots >= 0], 0.0
        return slots, float(cell_distances[-1]) / max(float(distances[n - 1]), 1e-12)

    @cached_property
    def _centroids(self) -> Any:
        """The centroids in the same 4-bit codes as the rows, if those fit them: quicker to scan."""
        if self.index.by_residual:
            return self.index.quantizer
        centroids = faiss.IndexPQFastScan(self.index.d, self.index.d, 4)
        centroids.pq, centroids.is_trained = self.index.pq, True
        centroids.add(self.index.quantizer.reconstruct_n(0, self.cells))
        return centroids
