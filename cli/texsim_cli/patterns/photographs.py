"""Views of the photographs that ship inside scikit-image (CC0), which need no download."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from skimage import data

from texsim_cli.patterns.fields import SIDE, Field, Surface


def view(name: str, random: Generator) -> Surface:
    """A random square of the photograph "brick", "grass" or "gravel"."""
    photograph = _photograph(name)
    side = int(random.integers(220, len(photograph)))
    top, left = random.integers(len(photograph) - side, size=2)
    square = np.rot90(photograph[top : top + side, left : left + side], int(random.integers(4)))
    tone = cv2.resize(square, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    return Surface(tone, 0 * tone)


@cache
def _photograph(name: str) -> Field:
    grey = getattr(data, name)()
    black, white = np.percentile(grey, [0.5, 99.5])
    return np.asarray((grey - black) / (white - black), np.float32)
