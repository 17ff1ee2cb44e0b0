"""Fingerprints -> the pairs that are worth comparing."""

from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from texsim_features.copies.fingerprints import SIDE, Fingerprint, Plane, luma_of

NEIGHBOURS = 12
FARTHEST = 9.0  # between the summaries of copies
SCANNED_BELOW = 10_000


def _bands() -> Plane:
    """Broad and overlapping, so that a crop's change of scale moves little energy between them."""
    down, across = np.fft.fftfreq(SIDE, 1 / SIDE)[:, None], np.fft.rfftfreq(SIDE, 1 / SIDE)
    octaves, angles = np.log2(np.maximum(np.hypot(down, across), 0.1)), np.arctan2(down, across)
    bands = [
        np.exp(-2 * (octaves - np.log2(cycles)) ** 2) * np.cos(angles - angle) ** 8
        for cycles in (3, 6, 12)
        for angle in np.arange(4) * np.pi / 4
    ]
    return np.array(bands, np.float32).reshape(len(bands), -1)


_BANDS = _bands()
_WINDOW = np.sqrt(np.outer(np.hanning(SIDE), np.hanning(SIDE)))
_COSINES = np.cos(np.pi * np.outer(np.arange(4), np.arange(SIDE) + 0.5) / SIDE) / SIDE


def summary(fingerprint: Fingerprint) -> NDArray[np.float32]:
    """Numbers that a copy shares, each in units of how far a copy's may stray."""
    luma = luma_of(fingerprint)
    mean, contrast = luma.mean(), luma.std()
    power = np.abs(np.fft.rfft2((luma - mean) * _WINDOW / SIDE**2)) ** 2
    amplitudes = np.sqrt(_BANDS @ power.ravel())
    layout = (_COSINES @ (luma - mean) @ _COSINES.T).ravel()[1:] / (contrast + 2)
    colour = fingerprint["chroma"].astype(np.float32).mean(axis=(0, 1))
    parts = [mean / 0.7], colour / 0.7, np.log(amplitudes + 0.4) / 0.15, layout / 0.04
    return np.concatenate(parts, dtype=np.float32)


def candidates(summaries: NDArray[np.float32]) -> list[list[int]]:
    """For each picture, the places of those that it is near to or that are near to it."""
    count, length = summaries.shape
    is_small = count < SCANNED_BELOW
    index: Any = faiss.IndexFlatL2(length) if is_small else faiss.IndexHNSWFlat(length, 16)
    index.add(summaries)
    if not is_small:
        index.hnsw.efSearch = 4 * NEIGHBOURS
    squares, neighbours = index.search(summaries, NEIGHBOURS + 1)
    near: list[set[int]] = [set() for _ in range(count)]
    for place, rank in np.argwhere((squares <= FARTHEST**2) & (neighbours >= 0)).tolist():
        if (other := int(neighbours[place, rank])) != place:
            near[place].add(other)
            near[other].add(place)
    return list(map(sorted, near))
