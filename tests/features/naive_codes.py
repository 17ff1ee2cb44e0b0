"""Slow, obvious versions of the local codes. Each returns one value for each pixel."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import map_coordinates
from scipy.stats import rankdata

CLOCKWISE = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]


def derivative_codes(z, down, across):
    rows, columns = z.shape
    ys = [y for y in range(rows) if 0 <= y + down < rows]
    xs = [x for x in range(columns) if 0 <= x + across < columns]
    d = np.array([[z[y, x] - z[y + down, x + across] for x in xs] for y in ys])
    codes = np.zeros((len(ys) - 2, len(xs) - 2), int)
    for y, x in np.ndindex(codes.shape):
        for bit, (dy, dx) in enumerate(CLOCKWISE):
            codes[y, x] += int(d[y + 1, x + 1] * d[y + 1 + dy, x + 1 + dx] <= 0) << bit
    return codes


def phase_codes(z):
    return [phase_code(patch) for row in sliding_window_view(z, (13, 13)) for patch in row]


def phase_code(patch):
    angle = orientation(patch[4:9, 4:9])
    y, x = np.mgrid[-6:7, -6:7]
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    responses = []
    for u, v in (1, 0), (0, 1), (1, 1), (1, -1):
        mask = np.exp(-2j * np.pi * (u * x + v * y) / 9) * (np.maximum(abs(x), abs(y)) <= 4)
        responses.append(np.sum(patch * map_coordinates(mask, [across + 6, along + 6], order=1)))
    parts = [*np.real(responses), *np.imag(responses)]
    return sum(int(part >= 0) << bit for bit, part in enumerate(parts))


def orientation(window):
    y, x = np.mgrid[-2:3, -2:3]
    total = 0
    for angle in np.radians(range(0, 360, 10)):
        wave = np.exp(-2j * np.pi / 5 * (x * np.cos(angle) + y * np.sin(angle)))
        if np.sum(window * np.exp(-(x**2 + y**2) / 8) * wave).imag >= 0:
            total += np.exp(1j * angle)
    if abs(total) < 1e-9:  # the votes cancel
        return 0
    return np.radians(10 * np.floor(np.angle(total, deg=True) / 10 + 0.501))


def neighbourhoods(z):
    return sliding_window_view(z, (3, 3)).reshape(-1, 9)


def between_and_within(z):
    nine = neighbourhoods(z)
    first, opposite = nine[:, :4], nine[:, :4:-1]
    mean = (first + opposite).sum(axis=1) / 8
    between = ((first + opposite) ** 2).sum(axis=1) / 16 - mean**2
    return between, ((first - opposite) ** 2).sum(axis=1) / 16


def rank_correlation(nine):
    ranks, ties = rankdata(nine), np.unique(nine, return_counts=True)[1]
    return 1 - (np.sum((ranks[:4] - ranks[:4:-1]) ** 2) + np.sum(ties**3 - ties) / 12) / 60
