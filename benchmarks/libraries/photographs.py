"""Synthetic queries: a phone's snapshot of a material, a framed copy, and quarters.

These share no code with the views that `look` is fitted to, and model the camera differently.
"""

import io

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from texsim_evaluation.learning.views import Pixels

SNAPSHOT_SIDE = 384
_FOCAL_LENGTH = 2.5  # in half widths of the snapshot


def snapshot(pixels: Pixels, seed: int) -> Pixels:
    """Any turn, a slant, 1.4 to 2 times closer, uneven and tinted light, blur, noise and JPEG."""
    random = np.random.default_rng([seed, 1])
    image = _through_a_camera(pixels, random)
    image = image.filter(ImageFilter.GaussianBlur(random.uniform(0.3, 1.5)))
    lit = np.asarray(image) * _light(random)
    noisy = lit + random.normal(0, random.uniform(1, 5), lit.shape)
    file = io.BytesIO()
    photograph = Image.fromarray(np.clip(noisy, 0, 255).astype(np.uint8))
    photograph.save(file, "JPEG", quality=int(random.integers(60, 91)))
    return np.asarray(Image.open(file))


def framed(pixels: Pixels, seed: int) -> Pixels:
    """With a white, grey or black margin of 1% to 15% on each side."""
    random = np.random.default_rng([seed, 2])
    widths = np.ceil(random.uniform(0.01, 0.15, 4) * min(pixels.shape[:2]))
    left, top, right, bottom = (int(width) for width in widths)
    colour = str(random.choice(["white", "grey", "black"]))
    return np.asarray(ImageOps.expand(Image.fromarray(pixels), (left, top, right, bottom), colour))


def quarter(pixels: Pixels, number: int) -> Pixels:
    half = np.array_split(pixels, 2)[number // 2]
    return np.ascontiguousarray(np.array_split(half, 2, axis=1)[number % 2])


def _through_a_camera(pixels: Pixels, random: np.random.Generator) -> Image.Image:
    """A pinhole view of the surface, which is mirrored wherever the view passes its edge."""
    side = min(pixels.shape[:2])
    margin = side // 2
    surface = np.pad(pixels, [(margin, margin), (margin, margin), (0, 0)], "reflect")
    slant = np.radians(random.uniform(10, 35))
    tilt = np.array([[1, 0, 0], [0, 1 / np.cos(slant), 0], [0, np.tan(slant) / _FOCAL_LENGTH, 1]])
    turn, roll = (_rotation(random.uniform(0, 2 * np.pi)) for _ in range(2))
    reach = side / 2 / random.uniform(1.4, 2)
    x, y = side * (1 + random.uniform(-0.05, 0.05, 2))
    from_snapshot = np.array([[2 / SNAPSHOT_SIDE, 0, -1], [0, 2 / SNAPSHOT_SIDE, -1], [0, 0, 1]])
    to_surface = np.array([[reach, 0, x], [0, reach, y], [0, 0, 1]])
    homography = to_surface @ turn @ tilt @ roll @ from_snapshot
    return Image.fromarray(surface).transform(
        (SNAPSHOT_SIDE, SNAPSHOT_SIDE),
        Image.Transform.PERSPECTIVE,
        list((homography / homography[2, 2]).ravel()[:8]),
        Image.Resampling.BILINEAR,
    )


def _rotation(angle: float) -> Pixels:
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])


def _light(random: np.random.Generator) -> Pixels:
    """A gain for each pixel and channel."""
    y, x = np.ogrid[-1 : 1 : SNAPSHOT_SIDE * 1j, -1 : 1 : SNAPSHOT_SIDE * 1j]
    across, down = random.uniform(-0.15, 0.15, 2)
    uneven = 1 + across * x + down * y - random.uniform(0, 0.08) * (x * x + y * y)
    gain: Pixels = uneven[..., None] * random.uniform(0.85, 1.2) * random.uniform(0.94, 1.06, 3)
    return gain
