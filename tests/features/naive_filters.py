"""Filter banks written as their definitions read, and applied in full."""

from itertools import product

import numpy as np
from scipy import signal

FOUR_ANGLES = np.radians([0, 45, 90, 135])


def turned(x, y, angle):
    return x * np.cos(angle) + y * np.sin(angle), -x * np.sin(angle) + y * np.cos(angle)


def response(z, mask):
    return signal.fftconvolve(np.pad(z.astype(float), len(mask) // 2, "wrap"), mask, "valid")


def mask_energies(z, masks):
    return np.array([np.mean(np.abs(response(z, mask)) ** 2) for mask in masks])


def transfer_energies(z, transfer_functions):
    """`transfer_functions` maps frequencies (u, v) to one array of gains for each filter."""
    spectrum = np.fft.fft2(z.astype(float) - z.mean())
    energies = []
    for nyquists in product([-0.5, 0.5], repeat=2):  # one frequency under two names
        axes = zip(map(np.fft.fftfreq, z.shape[::-1]), nyquists, strict=True)
        u, v = np.meshgrid(*(np.where(np.isclose(f, -0.5), nyquist, f) for f, nyquist in axes))
        responses = (np.fft.ifft2(spectrum * gains) for gains in transfer_functions(u, v))
        energies.append([np.mean(np.abs(filtered) ** 2) for filtered in responses])
    return np.mean(energies, axis=0)


def gaussian(a, b, sigma_a, sigma_b):
    return np.exp(-0.5 * (a**2 / sigma_a**2 + b**2 / sigma_b**2))


def jain_farrokhnia_settings(side):
    """(frequency, angle, sigma along, sigma across), from the finest."""
    frequencies = [2**0.5 / 4 / 2**octave for octave in range(int(np.log2(side)) - 3)]
    return [(f, angle, 0.5622 / f, 0.4524 / f) for f in frequencies for angle in FOUR_ANGLES]


def jain_farrokhnia(u, v, side):
    for frequency, angle, sigma_x, sigma_y in jain_farrokhnia_settings(side):
        a, b = turned(u, v, angle)
        sigmas = 1 / (2 * np.pi * sigma_x), 1 / (2 * np.pi * sigma_y)
        yield gaussian(a - frequency, b, *sigmas) + gaussian(a + frequency, b, *sigmas)


def manjunath_ma(u, v, scales=4, orientations=6):
    high, ln4 = 0.4, 2 * np.log(2)
    ratio = (high / 0.05) ** (1 / (scales - 1))
    sigma_u = (ratio - 1) * high / ((ratio + 1) * np.sqrt(ln4))
    sigma_v = np.tan(np.pi / (2 * orientations)) * (high - ln4 * sigma_u**2 / high)
    sigma_v /= np.sqrt(ln4 - ln4**2 * sigma_u**2 / high**2)
    for m in range(scales):
        for k in range(orientations):
            a, b = turned(u * ratio**m, v * ratio**m, k * np.pi / orientations)
            yield ratio**m * gaussian(a - high, b, sigma_u, sigma_v)


def rings_and_wedges(u, v):
    for k in range(1, 8):
        yield np.exp(-0.5 * (np.log(2**k * np.hypot(u, v) + 1e-30) / 0.275) ** 2)
    for angle in FOUR_ANGLES:
        along, across = turned(u, v, angle)
        yield np.exp(-0.5 * (np.degrees(np.arctan2(abs(across), abs(along))) / 17.85) ** 2)


def bovik(z, peaks=4):
    rows, columns = z.shape
    power = np.abs(np.fft.fft2(z.astype(float))) ** 2
    down, across = np.fft.fftfreq(rows), np.fft.fftfreq(columns)
    found = []
    for y, x in sorted(np.ndindex(z.shape), key=lambda at: -power[at]):
        around = power[np.ix_(np.arange(y - 1, y + 2) % rows, np.arange(x - 1, x + 2) % columns)]
        far = np.hypot(down[y], across[x]) >= 4 / min(z.shape)
        if far and power[y, x] >= around.max() and (-y % rows, -x % columns) not in found:
            found.append((y, x))

    def tuned(u, v):
        for y, x in found[:peaks]:
            sigma = np.hypot(down[y], across[x]) / (3 * np.sqrt(2 * np.log(2)))
            offsets = [d - np.round(d) for d in (u - across[x], v - down[y])]
            yield gaussian(*offsets, sigma, sigma)

    return transfer_energies(z, tuned)


def maximum_responses(z, root_masks):
    responses = np.array([response(z, mask) for mask in root_masks])
    strongest = np.abs(responses[:36]).reshape(6, 6, *z.shape).max(axis=1)
    return np.concatenate([strongest, responses[36:]])


def _polar(shape):
    u, v = np.meshgrid(np.fft.fftfreq(shape[1]), np.fft.fftfreq(shape[0]))
    return 2 * np.pi * np.hypot(u, v), np.arctan2(v, u)


def _high(r):
    return np.cos(np.pi / 2 * np.log2(2 * np.clip(r, np.pi / 4, np.pi / 2) / np.pi))


def _resampled(image, shape):
    return signal.resample(signal.resample(image, shape[0]), shape[1], axis=1)


def steerable_pyramid(z, scales):
    """The high-pass image, the low-pass images, and four complex bands a scale."""

    def filtered(image, gains):
        return np.fft.ifft2(np.fft.fft2(image) * gains)

    z = z.astype(float)
    r, _ = _polar(z.shape)
    high = filtered(z, _high(r / 2)).real
    lows, bands = [filtered(z, np.sqrt(1 - _high(r / 2) ** 2)).real], []
    alpha = 2**3 * 6 / np.sqrt(4 * 720)
    for _ in range(scales):
        image = lows[-1]
        r, theta = _polar(image.shape)
        angular = [alpha * np.maximum(np.cos(theta - angle), 0) ** 3 for angle in FOUR_ANGLES]
        bands.append([filtered(image, _high(r) * gains) for gains in angular])
        rest = filtered(image, np.sqrt(1 - _high(r) ** 2)).real
        lows.append(_resampled(rest, [(side + 1) // 2 for side in image.shape]))
    return high, lows, bands


def joint_statistics(z, scales):
    def covariance(a, b):
        return np.mean(a * b) - a.mean() * b.mean()

    def autocovariance(image):
        lags = [(y, x) for y in range(4) for x in range(-3, 4) if (y, x) >= (0, 0)]
        return [covariance(image, np.roll(image, lag, (0, 1))) for lag in lags]

    def shape_of(image):
        return [np.mean(((image - image.mean()) / image.std()) ** k) for k in (3, 4)]

    high, lows, bands = steerable_pyramid(z, scales)
    values = [z.mean(), z.var(), *shape_of(z), z.min(), z.max(), high.var()]
    for low in lows:
        values += shape_of(low) + autocovariance(low)
    for children, parents in zip(bands, [*bands[1:], []], strict=True):
        sizes = np.abs(children)
        values += [value for size in sizes for value in autocovariance(size)]
        values += [covariance(sizes[i], sizes[j]) for i in range(4) for j in range(i + 1, 4)]
        for parent in parents:
            parent = _resampled(parent, sizes[0].shape)
            doubled = np.abs(parent) * np.exp(2j * np.angle(parent))
            values += [covariance(size, np.abs(parent)) for size in sizes]
            for part in doubled.real, doubled.imag:
                values += [covariance(child.real, part) for child in children]
    return np.array(values)
