"""The complex steerable pyramid of Portilla and Simoncelli (2000), with four orientations.

A scale is held as its spectrum, and a band is made only when asked for, to spare memory.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from texsim_features.filters.banks import directions
from texsim_features.filters.second_order import Complexes, spectrum
from texsim_features.picture import Level
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats

Shape = tuple[int, ...]

ANGLES = directions(4)
GAIN = 2 / np.sqrt(5)  # makes the squares of the four angular functions sum to 1


@dataclass(frozen=True)
class Layer:
    """A real image of this `shape`, as half of its spectrum."""

    spectrum: Complexes
    shape: Shape

    def image(self, shape: Shape | None = None) -> Floats:
        """The image, or its band-limited interpolation to a larger `shape`."""
        rows, columns = shape or self.shape
        down = fft.ifft(_with_rows(self.spectrum, rows), axis=0, norm="forward")
        image: Floats = fft.irfft(down, columns, norm="forward")
        return image

    def split(self, cutoff: float) -> tuple["Layer", "Layer"]:
        """The parts above and below the octave that ends at `cutoff` cycles a pixel."""
        down, across = ((axis / np.float32(cutoff)) ** 2 for axis in self._frequencies())
        turn = np.add.outer(down, across)
        np.log2(turn.clip(0.25, 1, out=turn), out=turn)
        turn *= np.float32(-np.pi / 4)
        high, low = self.spectrum * np.cos(turn), self.spectrum * np.sin(turn)
        return Layer(high, self.shape), Layer(low, self.shape)

    def halved(self) -> "Layer":
        rows, columns = ((side + 1) // 2 for side in self.shape)
        return Layer(_with_rows(self.spectrum[:, : columns // 2 + 1], rows), (rows, columns))

    def band(self, angle: float, shape: Shape) -> tuple[Floats, Floats]:
        """The real and imaginary parts of one orientation, at this layer's size or larger."""
        even, odd = np.empty_like(self.spectrum), np.empty_like(self.spectrum)
        _steer(self.spectrum, *self._frequencies(), angle, even, odd)
        return Layer(even, self.shape).image(shape), Layer(odd, self.shape).image(shape)

    def _frequencies(self) -> tuple[Floats, Floats]:
        rows, columns = self.shape
        return fft.fftfreq(rows).astype(np.float32), fft.rfftfreq(columns).astype(np.float32)


@dataclass(frozen=True)
class Pyramid:
    high_pass: Layer
    band_passes: list[Layer]  # fine to coarse, before they are split by orientation
    low_passes: list[Layer]  # what enters each scale, then what is left


def steerable_pyramid(level: Level, scales: int) -> Pyramid:
    high_pass, entering = Layer(spectrum(level), level.z.shape).split(1 / 2)
    pyramid = Pyramid(high_pass, [], [entering])
    for _ in range(scales):
        band_pass, rest = pyramid.low_passes[-1].split(1 / 4)
        pyramid.band_passes.append(band_pass)
        pyramid.low_passes.append(rest.halved())
    return pyramid


def _with_rows(half: Complexes, rows: int) -> Complexes:
    """Drop the highest vertical frequencies, or add empty ones."""
    if rows == len(half):
        return half
    kept = min(rows, len(half))
    positive, negative = (kept + 1) // 2, kept // 2
    resized = np.zeros((rows, half.shape[1]), np.complex64)
    resized[:positive] = half[:positive]
    resized[rows - negative :] = half[len(half) - negative :]
    return resized


@kernel
def _steer(
    half: Complexes, down: Floats, across: Floats, angle: float, even: Complexes, odd: Complexes
) -> None:
    """Split the one-sided filter max(cos, 0)^3 into its even and odd halves, and apply each."""
    cos, sin, gain = np.float32(np.cos(angle)), np.float32(np.sin(angle)), np.float32(GAIN / 2)
    for y in range(len(down)):
        v, values, evens, odds = down[y], half[y], even[y], odd[y]
        for x in range(len(across)):
            u = across[x]
            cosine = (u * cos + v * sin) / np.sqrt(u * u + v * v + np.float32(1e-20))
            cube = gain * cosine * cosine * cosine
            evens[x] = complex(values[x].real * abs(cube), values[x].imag * abs(cube))
            odds[x] = complex(values[x].imag * cube, -values[x].real * cube)
