"""Synthetic floods. Each function makes one image from a library's own."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy.ndimage import gaussian_filter

from texsim_evaluation.learning.views import Pixels, as_jpeg

Random = np.random.Generator
Copier = Callable[[Pixels, Random], Pixels]
JunkMaker = Callable[[Sequence[Pixels], Random], Pixels]


def resaved(pixels: Pixels, random: Random) -> Pixels:
    """A little cropped, lighter or darker, noisy, and compressed again."""
    top, left = random.integers(0, 6, 2)
    lit = pixels[top:, left:] * random.uniform(0.95, 1.05)
    return as_jpeg(_bytes(lit + random.normal(0, 2, lit.shape)), 1)


def shifted(pixels: Pixels, random: Random) -> Pixels:
    """Another tiling of the same tile, perhaps mirrored."""
    rolled = np.roll(pixels, random.integers(0, len(pixels), 2), (0, 1))
    return np.ascontiguousarray(rolled[:, :: random.choice([1, -1])])


def watermarked(pixels: Pixels, random: Random) -> Pixels:
    image = Image.fromarray(pixels).convert("RGB")
    place = tuple(random.uniform(0, 0.6 * len(pixels), 2))
    ImageDraw.Draw(image, "RGBA").text(place, "PREVIEW", (255, 255, 255, 128))
    return np.asarray(image)


def softened(pixels: Pixels, random: Random) -> Pixels:
    return np.asarray(
        Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(random.uniform(0.3, 0.7)))
    )


def noisy(pixels: Pixels, random: Random) -> Pixels:
    return _bytes(pixels + random.normal(0, random.uniform(5, 25), pixels.shape))


def blurred(pixels: Pixels, random: Random) -> Pixels:
    return np.asarray(
        Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(random.uniform(0.8, 2.5)))
    )


def darkened(pixels: Pixels, random: Random) -> Pixels:
    return _bytes(pixels * random.uniform(0.5, 0.9))


def tiled(pixels: Pixels, random: Random) -> Pixels:
    """Repeated up to twice in each direction, at the same size."""
    height, width = (np.array(pixels.shape[:2]) * random.uniform(1.2, 2)).astype(int)
    repeated = np.tile(pixels, (2, 2, 1))[:height, :width]
    return np.asarray(Image.fromarray(repeated).resize(pixels.shape[1::-1]))


def noise(library: Sequence[Pixels], random: Random) -> Pixels:
    """Grey noise of any grain and contrast."""
    grain = gaussian_filter(random.normal(size=(128, 128)), random.uniform(0, 2))
    return _bytes(random.uniform(60, 200) + random.uniform(2, 40) * grain / grain.std())


def blend(library: Sequence[Pixels], random: Random) -> Pixels:
    """The mean of several textures."""
    chosen = random.choice(len(library), random.integers(3, 9))
    return _bytes(np.mean([library[place] for place in chosen], axis=0))


def scrambled(library: Sequence[Pixels], random: Random) -> Pixels:
    """A texture's pixels in any order, as from a broken decoder."""
    pixels = library[random.integers(len(library))]
    return random.permutation(pixels.reshape(-1, 3)).reshape(pixels.shape)


def placeholder(library: Sequence[Pixels], random: Random) -> Pixels:
    """Nothing but a texture's mean colour, and a trace of noise."""
    pixels = library[random.integers(len(library))]
    return _bytes(pixels.mean(axis=(0, 1)) + random.normal(0, 1, pixels.shape))


def _bytes(values: Pixels) -> Pixels:
    return np.clip(values, 0, 255).astype(np.uint8)
