"""What the Fourier spectrum says: how coarse, how directional and how regular a texture is."""

import numpy as np
from scipy import fft

from texsim_features.perceptual.groups import Named
from texsim_features.perceptual.polar import amplitudes, frequencies, pooled, repetition
from texsim_numerics.vectors import Floats

# About the rounding noise of an 8-bit image. An empty band then reads as faint noise, whatever
# made it empty: a small file, JPEG or a synthetic pattern.
FLOOR = np.float32(0.02)


def spectral_statistics(z: Floats) -> Named:
    amplitude = amplitudes(z)
    power = amplitude * amplitude
    yield from _rings(amplitude + FLOOR)
    yield from _directions(power + FLOOR**2)
    # Natural spectra fall with frequency; unless that is undone, only blotches correlate.
    tilt = np.minimum(frequencies(len(z))[0] / len(z), 0.25)
    for name, spectrum in (("repetition", power), ("whitened repetition", amplitude)):
        by_direction = repetition(np.multiply(spectrum, tilt))
        yield name, by_direction
        yield f"{name}, any direction", np.sort(by_direction)


def _rings(amplitude: Floats) -> Named:
    cells = pooled(np.stack([np.sqrt(amplitude), amplitude, amplitude**2]), 7.4, 0.5, 10, 8)
    root, mean, power = np.log(cells.mean(axis=2))
    yield "energy by frequency", np.stack([mean, power])
    yield "spectral peaks", np.vstack([power - 4 * root, np.log(cells[1:]).std(axis=2)])


def _directions(power: Floats) -> Named:
    octaves = pooled(power, 18, 1, 4, 32)
    profiles = np.vstack([octaves, 4.0 ** np.arange(len(octaves)) @ octaves])
    profiles /= profiles.mean(axis=1, keepdims=True)
    yield "energy by direction", np.log(profiles + 0.05)
    # The size of a harmonic does not change when the texture turns.
    harmonics = np.abs(fft.rfft(np.sqrt(profiles)))
    yield "symmetry by octave", np.sqrt(harmonics[:-1, :9] + 0.01)
    yield "symmetry", np.sqrt(harmonics[-1] + 0.01)
    bands = np.linalg.norm(harmonics[:, 1:].reshape(-1, 4, 4), axis=2)
    yield "sharpness of direction", np.log(bands + 0.1)
