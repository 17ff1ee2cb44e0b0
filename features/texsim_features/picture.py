"""An image at its working size, and the pyramid that every feature shares.

OpenCV and Pillow are imported where they are used, so that a search by id does without them.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from texsim_features.decoding import Decoded, ImageError, ImageSource, read_image
from texsim_features.margins import content
from texsim_features.reading.limits import MAX_SIDE
from texsim_numerics.vectors import Floats

DEFAULT_SIZE = 1024
MIN_SIZE, MAX_SIZE = 64, 2048
MAX_ASPECT = 4
LEVELS = 5
LEAST_CONTENT = 0.8  # of the side that was asked of a reduced JPEG, once its margins are trimmed
SLIGHT_SCALE = 0.6

Result = TypeVar("Result")


@dataclass(frozen=True)
class Region:
    """A rectangle, in fractions of the upright image's width and height from its top left."""

    x: float
    y: float
    width: float
    height: float

    def check(self) -> None:
        right, bottom = self.x + self.width, self.y + self.height
        if not (0 <= self.x < right <= 1 + 1e-6 and 0 <= self.y < bottom <= 1 + 1e-6):
            raise ImageError("a region is x, y, width, height as fractions of the image, 0 to 1")

    def crop(self, pixels: NDArray[Any]) -> NDArray[Any]:
        self.check()
        right, bottom = self.x + self.width, self.y + self.height
        rows, columns = pixels.shape[:2]
        cropped = pixels[
            round(self.y * rows) : round(bottom * rows),
            round(self.x * columns) : round(right * columns),
        ]
        if cropped.size == 0:
            raise ImageError("the region is smaller than one pixel")
        return cropped


class Sharing:
    """Lets features share intermediate results. One thread uses a picture at a time."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def shared(self, step: Callable[..., Result], *arguments: Hashable) -> Result:
        """`step(self, *arguments)`, computed once. Callers must not change the result."""
        key = (step, *arguments)
        if key not in self._results:
            self._results[key] = step(self, *arguments)
        return cast(Result, self._results[key])


class Level(Sharing):
    """One pyramid level: `grey` as it is, and `z` with mean 0 and standard deviation 1."""

    def __init__(self, grey: Floats, index: int = 0) -> None:
        super().__init__()
        self.grey = grey
        self.index = index

    @property
    def z(self) -> Floats:
        return self.shared(_normalised)


class Picture(Sharing):
    """Decoded pixels (see `decode`), to be described with their shorter side scaled to `size`."""

    def __init__(
        self, pixels: NDArray[Any], size: int = DEFAULT_SIZE, is_reduced: bool = False
    ) -> None:
        if not MIN_SIZE <= size <= MAX_SIZE:
            raise ImageError(f"the working size must be {MIN_SIZE} to {MAX_SIZE}, not {size}")
        super().__init__()
        self.pixels = central_part(pixels)
        self.size = size
        self.is_reduced = is_reduced  # by the JPEG decoder

    @classmethod
    def open(
        cls,
        image: ImageSource,
        size: int = DEFAULT_SIZE,
        region: Region | None = None,
        side: int | None = None,
    ) -> "Picture":
        """The image, or a region of it, without any transparent surround.

        With `side`, a JPEG is decoded no larger than leaves that many pixels on its shorter side.
        """
        if side is None:
            return cls._of(read_image(image), size, region)
        if region:
            region.check()
        share = min(region.width, region.height) if region else 1
        decoded = read_image(image, math.ceil(min(side / share, MAX_SIDE)))
        picture = cls._of(decoded, size, region)
        # Margins can leave too little of the texture itself.
        if decoded.is_reduced and min(picture.shared(content).shape[:2]) < LEAST_CONTENT * side:
            return cls._of(read_image(image), size, region)
        return picture

    @classmethod
    def _of(cls, decoded: Decoded, size: int, region: Region | None) -> "Picture":
        from texsim_features.cutouts import visible_part

        pixels, opacity = decoded.pixels, decoded.opacity
        if region:
            pixels = region.crop(pixels)
        if opacity is not None:
            pixels = visible_part(pixels, region.crop(opacity) if region else opacity)
        return cls(pixels, size, decoded.is_reduced)

    def level(self, index: int) -> Level:
        return self.shared(_pyramid_level, index)


def resized(pixels: NDArray[Any], size: int, is_reduced: bool = False) -> NDArray[Any]:
    """Scale quickly so that the shorter side is `size`.

    Pixels that a decoder has reduced are averages already. To average them again for a slight
    scaling would blur them.
    """
    import cv2

    rows, columns = pixels.shape[:2]
    scale = size / min(rows, columns)
    if scale == 1:
        return pixels
    averages = scale < (SLIGHT_SCALE if is_reduced else 1)
    method = cv2.INTER_AREA if averages else cv2.INTER_CUBIC
    return cv2.resize(pixels, (round(columns * scale), round(rows * scale)), interpolation=method)


def central_part(pixels: NDArray[Any], aspect: int = MAX_ASPECT) -> NDArray[Any]:
    """Trim a very long strip, which would otherwise grow without limit when scaled."""
    rows, columns = pixels.shape[:2]
    longest = aspect * min(rows, columns)
    top, left = max(rows - longest, 0) // 2, max(columns - longest, 0) // 2
    return pixels[top : top + longest, left : left + longest]


def _pyramid_level(picture: Picture, index: int) -> Level:
    import cv2

    if index > 0:
        return Level(cast(Floats, cv2.pyrDown(picture.level(index - 1).grey)), index)
    pixels = picture.pixels
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if min(grey.shape) > picture.size:
        grey = _reduced(grey, picture.size)
    return Level(resized(np.ascontiguousarray(grey, np.float32), picture.size))


def _reduced(grey: NDArray[Any], size: int) -> NDArray[Any]:
    """Lanczos reduction: averaging areas would blur the fine detail that most features measure."""
    from PIL import Image

    if min(grey.shape) >= 3 * size:
        grey = resized(grey, 2 * size)  # saves time and memory, and loses next to nothing
    image = Image.fromarray(np.asarray(grey, np.float32))
    width, height = (round(side * size / min(image.size)) for side in image.size)
    return np.array(image.resize((width, height), Image.Resampling.LANCZOS))


def _normalised(level: Level) -> Floats:
    import cv2

    mean, deviation = (value.item() for value in cv2.meanStdDev(level.grey))
    # Kernels turn z into array indexes unchecked, so it must be finite.
    if not np.isfinite(mean):
        raise ImageError("the image has non-finite values (NaN or infinity)")
    # Scaling a flat image leaves rounding noise, which must not be stretched into a texture.
    if deviation <= max(1e-6 * abs(mean), 1e-30):
        return np.zeros_like(level.grey)
    z: Floats = level.grey - np.float32(mean)
    z *= np.float32(1 / deviation)
    return z
