"""What the patterns are built from: coordinates, noise, cells and lighting."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

SIDE = 320
TURN = 2 * np.pi

# One value a pixel.
Field = NDArray[Any]


@dataclass(frozen=True)
class Surface:
    """`tone` (0 to 1) picks the colour; `height` (in pixels) catches the light."""

    tone: Field
    height: Field


@dataclass(frozen=True)
class Cells:
    """Distances to the nearest and second nearest site, and a random value for each cell."""

    nearest: Field
    second: Field
    value: Field

    @property
    def inset(self) -> Field:
        return np.asarray(self.second - self.nearest)


def noise(
    random: Generator, cells: float, octaves: int = 1, gain: float = 0.5, stretch: float = 1
) -> Field:
    """Fractal noise of deviation 1, with `cells` bumps across, each `stretch` times as tall."""
    total = np.zeros((SIDE, SIDE), np.float32)
    for octave in range(octaves):
        across = cells * 2**octave
        shape = [min(round(count) + 2, SIDE) for count in (across / stretch, across)]
        lattice = random.standard_normal(shape, np.float32)
        total += gain**octave * cv2.resize(lattice, total.shape, interpolation=cv2.INTER_CUBIC)
    return np.asarray((total - total.mean()) / total.std())


def coordinates(
    random: Generator, repeats: float, angle: float = 0, wobble: float = 0
) -> tuple[Field, Field]:
    """x and y, running through `repeats` units, turned by `angle` and bent by `wobble` units."""
    y, x = np.indices((SIDE, SIDE), np.float32) * (repeats / SIDE)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return (
        x * cos + y * sin + random.random() + wobble * noise(random, 3, 4, 0.4),
        y * cos - x * sin + random.random() + wobble * noise(random, 3, 4, 0.4),
    )


def lattice_values(random: Generator, column: Field, row: Field) -> Field:
    """A random value, 0 to 1, for each whole-numbered place."""
    return np.asarray(random.random(64 * 64, np.float32)[_place(column, row)])


def voronoi(random: Generator, x: Field, y: Field, jitter: float = 1) -> Cells:
    """The cells of one site in each unit square."""
    site_x, site_y = 0.5 + jitter * (random.random((2, 64 * 64), np.float32) - 0.5)
    nearest = second = np.full_like(x, np.inf)
    owner = np.zeros(x.shape, np.intp)
    for across, down in product((-1, 0, 1), repeat=2):
        column, row = np.floor(x) + across, np.floor(y) + down
        place = _place(column, row)
        squared = (column + site_x[place] - x) ** 2 + (row + site_y[place] - y) ** 2
        owner = np.where(squared < nearest, place, owner)
        nearest, second = np.minimum(nearest, squared), np.clip(squared, nearest, second)
    return Cells(np.sqrt(nearest), np.sqrt(second), random.random(64 * 64, np.float32)[owner])


def fraction(field: Field) -> Field:
    return np.asarray(field - np.floor(field))


def step(field: Field, low: float, high: float) -> Field:
    """A smooth rise from 0 at `low` to 1 at `high`."""
    ramp = np.clip((field - low) / (high - low), 0, 1)
    return np.asarray(ramp * ramp * (3 - 2 * ramp))


def dome(distance: Field) -> Field:
    """The height of a unit sphere."""
    return np.asarray(np.sqrt(np.clip(1 - distance**2, 0, 1)))


def blurred(field: Field, sigma: float) -> Field:
    return cv2.GaussianBlur(field, (0, 0), sigma)


def rendered(surface: Surface, palette: str) -> NDArray[np.uint8]:
    """Light from the top left. `palette` is hexadecimal colours from tone 0 to tone 1."""
    stops = np.frombuffer(bytes.fromhex(palette), np.uint8).reshape(-1, 3)
    places = np.linspace(0, 255, len(stops))
    ramp = np.stack([np.interp(np.arange(256), places, channel) for channel in stops.T], axis=1)
    tone = (255 * blurred(np.clip(surface.tone, 0, 1), 0.5)).astype(np.uint8)
    down, across = np.gradient(blurred(surface.height, 0.7))
    light = (1 + 0.5 * across + 0.65 * down) / np.sqrt(1 + across**2 + down**2)
    colour = ramp.astype(np.float32).take(tone, axis=0) * (0.3 + 0.72 * light.clip(0))[..., None]
    return np.asarray(colour.clip(0, 255), np.uint8)


def _place(column: Field, row: Field) -> Field:
    return np.asarray((row.astype(np.intp) & 63) * 64 + (column.astype(np.intp) & 63))
