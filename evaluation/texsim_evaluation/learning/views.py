"""Altered views of a texture, which teach a ranker what should not change its answer."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[Any]

COPIES = 5  # the first views, which are still the same picture; a turned one only looks like it


def views_of(pixels: Pixels, seed: int) -> Iterator[Pixels]:
    """The original, two crops, two small JPEGs, and the image turned on its side."""
    random = np.random.default_rng(seed)
    yield pixels
    yield cropped(pixels, random.uniform(0.68, 0.85), random)
    yield cropped(pixels, random.uniform(0.55, 0.72), random)
    yield as_jpeg(pixels, random.uniform(0.22, 0.4), int(random.integers(60, 95)))
    yield as_jpeg(pixels, random.uniform(0.1, 0.2), int(random.integers(60, 95)))
    yield np.ascontiguousarray(pixels.swapaxes(0, 1))


def turns_of(pixels: Pixels) -> Iterator[Pixels]:
    """The seven other ways to mirror an image and turn it by right angles."""
    yield np.fliplr(pixels)
    for quarters in (1, 2, 3):
        yield np.rot90(pixels, quarters)
        yield np.fliplr(np.rot90(pixels, quarters))


def cropped(pixels: Pixels, share: float, random: np.random.Generator) -> Pixels:
    """`share` of each side, from anywhere in the image."""
    height, width = (round(share * side) for side in pixels.shape[:2])
    top, left = random.integers([pixels.shape[0] - height + 1, pixels.shape[1] - width + 1])
    return pixels[top : top + height, left : left + width]


def as_jpeg(pixels: Pixels, scale: float, quality: int = 75) -> Pixels:
    image, file = Image.fromarray(pixels), io.BytesIO()
    smaller = image.resize((round(scale * image.width), round(scale * image.height)))
    smaller.save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))
