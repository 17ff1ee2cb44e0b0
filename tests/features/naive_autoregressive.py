"""Slow, obvious twin of the windowed least squares."""

import numpy as np


def fit_window(patch, offsets):
    """For each spectrum of one window: its coefficients, then its error variance."""
    top, left = np.abs(offsets).max(axis=0)
    side = patch.shape[1]
    patch = patch.astype(np.float64)

    def shifted(spectrum, dy, dx):
        return spectrum[top + dy : side - top + dy, left + dx : side - left + dx].ravel()

    sums = [shifted(s, dy, dx) + shifted(s, -dy, -dx) for s in patch for dy, dx in offsets]
    design = np.column_stack([*sums, np.ones(len(sums[0]))])
    fits = []
    for spectrum in patch:
        target = shifted(spectrum, 0, 0)
        solution = np.linalg.lstsq(design, target)[0]
        fits.append([*solution[:-1], np.mean((target - design @ solution) ** 2)])
    return fits


def fit_windows(spectra, neighbourhoods, window, shift=4):
    _, rows, columns = spectra.shape
    fits = [
        [
            [fit_window(spectra[:, y : y + window, x : x + window], d) for d in neighbourhoods]
            for x in range(0, columns - window + 1, shift)
        ]
        for y in range(0, rows - window + 1, shift)
    ]
    return np.moveaxis(fits, (0, 1), (-2, -1))
