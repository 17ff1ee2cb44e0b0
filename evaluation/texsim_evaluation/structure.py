"""The shape of a similarity matrix: Isomap completion and hierarchical clusters."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import eigh
from scipy.spatial.distance import pdist, squareform

from texsim_evaluation.errors import JudgementError
from texsim_evaluation.judgements import Floats, Judgements
from texsim_evaluation.rankings import query_blocks

DIMENSIONS = 8
MAX_DIMENSIONS = 100
_TOP_RATING_LENGTH = 0.1  # about a step of a rating scale


@dataclass(frozen=True, eq=False)
class Isomap:
    """Tenenbaum, de Silva and Langford (2000), over the pairs that anyone found alike."""

    source: Judgements
    paths: Floats  # condensed, as `pdist` gives distances
    coordinates: Floats  # a row a texture, the widest dimension first

    @classmethod
    def of(
        cls,
        source: Judgements,
        dimensions: int = DIMENSIONS,
        between_steps: Callable[[], None] = lambda: None,
    ) -> "Isomap":
        """Shortest paths over 1 - S, then classical scaling.

        Textures that no path joins are as far apart as the longest path, or 1 if that is more.
        """
        if not 1 <= dimensions <= MAX_DIMENSIONS:
            raise JudgementError(f"Isomap takes 1 to {MAX_DIMENSIONS} dimensions")
        paths = _edge_lengths(source)
        paths[~(paths < 1)] = np.inf
        # Floyd and Warshall's method. SciPy's would hold the GIL throughout, for up to minutes.
        for stop in range(len(paths)):
            between_steps()
            for block in query_blocks(len(paths), len(paths)):
                rows = paths[block]
                np.minimum(rows, rows[:, stop, None] + paths[stop], out=rows)
        paths[np.isinf(paths)] = max(paths[np.isfinite(paths)].max(), 1)

        gram = -0.5 * paths**2
        gram -= gram.mean(axis=0)
        gram -= gram.mean(axis=1, keepdims=True)
        count = len(source)
        spreads, axes = eigh(gram, subset_by_index=(max(count - dimensions, 0), count - 1))
        coordinates = (axes * np.sqrt(spreads.clip(0)))[:, ::-1]
        return cls(source, squareform(paths, checks=False), coordinates)

    def completed(self) -> Judgements:
        """A similarity for every pair: 1 less its distance as a share of the greatest."""
        distances = squareform(pdist(self.coordinates))
        # Rounding keeps equal distances equal, so that noise does not rank what people tied.
        similarity = np.round(1 - distances / (distances.max() or 1), 9)
        return replace(Judgements(self.source.ids, similarity), numbered=self.source.numbered)

    def residual_variances(self) -> list[float]:
        """1 - r^2 between the path lengths and the distances in 1, 2, ... dimensions."""
        squares = np.zeros_like(self.paths)
        variances = []
        for axis in self.coordinates.T:
            squares += pdist(axis[:, None], "sqeuclidean")
            variances.append(1 - _pearson(self.paths, np.sqrt(squares)) ** 2)
        return variances

    def correlation(self) -> float:
        """Pearson's, between the completed matrix and the source's non-zero entries."""
        original = squareform(_dissimilarity(self.source), checks=False)
        return _pearson(original[original < 1], pdist(self.coordinates)[original < 1])


def clusters(judgements: Judgements, count: int) -> list[list[str]]:
    """At most `count` clusters by average linkage, the largest first. Unjudged pairs are unlike."""
    if count < 1:
        raise JudgementError("there must be at least one cluster")
    distances = squareform(np.nan_to_num(_dissimilarity(judgements), nan=1), checks=False)
    labels = fcluster(linkage(distances, "average"), count, "maxclust")
    ids = np.array(judgements.ids)
    members = [ids[labels == label].tolist() for label in np.unique(labels)]
    return sorted(members, key=len, reverse=True)


def _edge_lengths(judgements: Judgements) -> Floats:
    """1 - S, unless that would merge textures that people told apart.

    Textures that everyone grouped together are as good as one. The top of a rating scale says
    less, and a chain of such edges with no length would shrink to a point.
    """
    lengths = _dissimilarity(judgements)
    if judgements.form in ("groupings", "classes"):
        return lengths
    twins = np.argmax(lengths == 0, axis=1)
    if np.array_equal(lengths, lengths[twins], equal_nan=True):
        return lengths
    lengths = np.where(lengths < 1, _TOP_RATING_LENGTH + (1 - _TOP_RATING_LENGTH) * lengths, 1.0)
    np.fill_diagonal(lengths, 0)
    return lengths


def _dissimilarity(judgements: Judgements) -> Floats:
    """1 - S, with the two directions of a pair averaged."""
    one_way, other_way = judgements.similarity, judgements.similarity.T
    mean: Floats = (np.fmin(one_way, other_way) + np.fmax(one_way, other_way)) / 2
    return 1 - mean


def _pearson(x: Floats, y: Floats) -> float:
    """0 where either does not vary."""
    return float(np.corrcoef(x, y)[0, 1]) if len(x) and np.ptp(x) and np.ptp(y) else 0.0
