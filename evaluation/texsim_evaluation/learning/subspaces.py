"""Principal axes, and whitening against the differences between copies of one image."""

import numpy as np
from scipy import linalg

from texsim_numerics.vectors import Floats

_NEGLIGIBLE = 1e-5  # of the largest eigenvalue: rounding error in float32


def leading_eigenvectors(symmetric: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to `count` positive eigenvalues, largest first, and their vectors as columns."""
    size = len(symmetric)
    values, vectors = linalg.eigh(symmetric, subset_by_index=(max(size - count, 0), size - 1))
    kept = np.flatnonzero(values > _NEGLIGIBLE * values[-1] + 1e-9)[::-1]
    return values[kept], vectors[:, kept]


def principal_axes(rows: Floats, count: int) -> Floats:
    """Up to `count` orthonormal columns, found through the Gram matrix of the rows."""
    centred = rows - rows.mean(axis=0)
    values, vectors = leading_eigenvectors(centred @ centred.T, count)
    axes: Floats = centred.T @ (vectors / np.sqrt(values))
    return axes


def steadying(copies: Floats, strength: float) -> Floats:
    """A matrix that shrinks the directions in which copies differ from their originals.

    `copies` is views x textures x columns, the originals first. The matrix is
    (I + strength C / mean eigenvalue of C)^(-1/2), where C is the covariance of the differences.
    """
    if len(copies) == 1:
        return np.eye(copies.shape[-1], dtype=np.float32)
    differences = (copies[1:] - copies[0]).reshape(-1, copies.shape[-1])
    values, axes = leading_eigenvectors(differences @ differences.T, len(differences))
    axes = differences.T @ (axes / np.sqrt(values))
    shrinkage = 1 / np.sqrt(1 + strength * values * len(axes) / values.sum())
    matrix: Floats = np.eye(len(axes), dtype=np.float32) + axes * (shrinkage - 1) @ axes.T
    return matrix
