"""Fitting codes to the rows: their scale, their heaviest bins and their principal axes."""

import numpy as np

from texsim_indexes.compiled.codes import Codes, Embedding, blocks, embed
from texsim_indexes.layout import Integers
from texsim_indexes.rows import Rows
from texsim_indexes.tuning import Checkpoint
from texsim_numerics.vectors import Floats

DIMENSIONS = 256
MOST_COLUMNS = 16_384
SAMPLE_VALUES = 1 << 26


def fit_codes(rows: Rows, checkpoint: Checkpoint, dimensions: int = DIMENSIONS) -> Codes:
    """Codes for all the rows, fitted to a sample of the live ones."""
    sample = np.random.default_rng(0).permutation(np.flatnonzero(rows.alive))
    embedding = _embedding(rows, sample)
    sample = np.sort(sample[: min(SAMPLE_VALUES // embedding.width, 8192)])
    axes = _principal_axes(rows, sample, embedding, dimensions, checkpoint)
    reaches = np.abs(
        np.concatenate(
            [
                embed(embedding, rows.words, rows.starts, slots)[0] @ axes
                for slots in blocks(sample, embedding)
            ]
        )
    )
    # Codes span the sample with a tenth to spare, unless outliers would make every step coarse.
    spans = np.minimum(1.1 * reaches.max(axis=0), 2 * np.quantile(reaches, 0.995, axis=0))
    steps = np.maximum(spans / 127, 1e-9).astype(np.float32)
    # Room to grow until the next fit, so that codes are not copied. Untouched pages cost nothing.
    no_codes = np.empty((3 * len(rows.keys), len(steps)), np.int8)[:0]
    no_margins = np.empty((0, 2), np.float32)
    return Codes(embedding, axes, steps, no_codes, no_margins).extended(rows, checkpoint)


def _embedding(rows: Rows, sample: Integers) -> Embedding:
    """Medians set the centre and the scale, so that a few wild rows do not."""
    layout, roots = rows.layout, rows.layout.metric == "chi-square"
    centre = np.empty(0, np.float32)

    def values_of(slot: int) -> tuple[slice | Integers, np.typing.NDArray[np.float64]]:
        row = rows.row(slot)
        half = len(row) // 2 if layout.sparse else 0
        values = row[half:].view(np.float32).astype(np.float64)
        bins = row[:half].astype(np.int64) if layout.sparse else slice(None)
        return bins, np.sqrt(values) if roots else values

    if not layout.sparse:
        few = sample[: np.clip((1 << 21) // layout.length, 9, 511)]
        centre = np.median([values_of(slot)[1] for slot in few], axis=0).astype(np.float32)
    weights, energies = np.zeros(layout.length, np.float32), []
    for bins, values in map(values_of, sample[:2048]):
        squares = (values if layout.sparse else values - centre) ** 2
        if energy := squares.sum():
            weights[bins] += squares / energy
            energies.append(energy)
    width = min(layout.length, MOST_COLUMNS)
    columns = np.full(layout.length, -1, np.int32)
    columns[np.sort(np.argpartition(-weights, width - 1)[:width])] = np.arange(width)
    scale = float(np.median(energies)) ** -0.5 if energies else 1.0
    return Embedding(roots, layout.sparse, centre, scale, columns, width)


def _principal_axes(
    rows: Rows, sample: Integers, embedding: Embedding, dimensions: int, checkpoint: Checkpoint
) -> Floats:
    """Subspace iteration over blocks of rows, which never holds the sample or its covariance."""
    count = min(dimensions, embedding.width)
    axes = np.random.default_rng(0).standard_normal((embedding.width, count), np.float32)
    for _ in range(4 if embedding.width < 4096 else 2):
        product = np.zeros_like(axes)
        for slots in blocks(sample, embedding):
            checkpoint()
            embedded, energies = embed(embedding, rows.words, rows.starts, slots)
            embedded /= np.sqrt(np.maximum(energies / 9, 1), dtype=np.float32)[:, None]
            product += embedded.T @ (embedded @ axes)
        # The bound needs axes that are orthonormal to float32's last digit, whatever the rank.
        orthonormal, triangle = np.linalg.qr(product.astype(np.float64))
        # An SVD can fail to converge where many rows are the same.
        directions = np.linalg.eigh(triangle @ triangle.T)[1][:, ::-1]
        axes = (orthonormal @ directions).astype(np.float32)
    return np.pad(axes, ((0, 0), (0, -count % 16)))  # whole SIMD registers
