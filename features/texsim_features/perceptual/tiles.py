"""Square grey views of a picture, the same whatever its working size."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from texsim_features.margins import content
from texsim_features.picture import Level, Picture, resized
from texsim_numerics.vectors import Floats

_NEARLY_SQUARE = 0.25  # how much of a square may be left uncovered


def square_tiles(picture: Picture, side: int) -> Iterator[Floats]:
    """As few squares as cover the picture, each with mean 0 and standard deviation 1."""
    pixels = picture.shared(content)
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    grey = resized(np.ascontiguousarray(grey, np.float32), side, picture.is_reduced)
    count = math.ceil(max(grey.shape) / side - _NEARLY_SQUARE)
    for place in np.linspace(0, 1, count) if count > 1 else [0.5]:
        top, left = (round(place * (length - side)) for length in grey.shape)
        yield Level(np.ascontiguousarray(grey[top : top + side, left : left + side])).z
