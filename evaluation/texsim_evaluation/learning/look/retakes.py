"""Synthetic retakes of a texture: from another place, in other light, or in another colour."""

import cv2
import numpy as np

from texsim_evaluation.learning.views import Pixels, as_jpeg
from texsim_features.picture import resized

SIDE = 288
_CLOSEST = 2.2
_GREY_LEVEL = 1 / 255
_CAST = 10  # in CIELAB units


def retake(pixels: Pixels, random: np.random.Generator) -> Pixels:
    """An 8-bit colour image of part of an 8-bit image."""
    rgb = pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    view = _moved(resized(rgb, min(*rgb.shape[:2], 2 * SIDE)), random)
    view = _relit(view.astype(np.float32) / 255, random)
    view = cv2.GaussianBlur(view, (0, 0), random.uniform(0.1, 1.2))
    noise = random.standard_normal(view.shape, np.float32)
    noisy = view + noise * np.float32(random.uniform(0, 5) * _GREY_LEVEL)
    exposed = np.round(255 * np.clip(noisy, 0, 1)).astype(np.uint8)
    return as_jpeg(exposed, 1, int(random.integers(55, 98)))


def recoloured(rgb: Pixels, random: np.random.Generator) -> Pixels:
    """The same pattern and lightness, with its hues turned and a colour cast."""
    lab = np.asarray(cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), np.float32)
    lab[..., 1:] = lab[..., 1:] @ _turn(random) + random.normal(0, _CAST, 2)
    return np.clip(cv2.cvtColor(lab, cv2.COLOR_Lab2RGB), 0, 1)


def _moved(rgb: Pixels, random: np.random.Generator) -> Pixels:
    """Closer and off centre, and three times in four also turned and slanted."""
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], np.float32)
    corners = square / random.uniform(1.1, _CLOSEST)
    if random.random() < 0.75:
        corners = corners @ _turn(random) * (1, random.uniform(1, 1.3)) @ _turn(random)
        corners *= random.uniform(0.88, 1.12, (4, 1))
    corners /= max(np.abs(corners).max() / 1.1, 1)  # little more than the corners may be mirrored
    room = np.maximum(1 - np.abs(corners).max(axis=0), 0)
    corners += random.uniform(-room, room)
    source = (corners + 1) / 2 * rgb.shape[1::-1]
    homography = cv2.getPerspectiveTransform(source.astype(np.float32), (square + 1) / 2 * SIDE)
    return cv2.warpPerspective(
        rgb, homography, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )


def _turn(random: np.random.Generator) -> Pixels:
    return cv2.getRotationMatrix2D((0, 0), random.uniform(0, 360), 1)[:, :2]


def _relit(view: Pixels, random: np.random.Generator) -> Pixels:
    """Another exposure, tone curve and white balance, under a lamp that lights it unevenly."""
    patches = np.exp(random.normal(0, 0.09, (3, 3))).astype(np.float32)
    lamp = cv2.resize(patches, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)[..., None]
    gain = np.exp(random.normal(0, 0.14) + random.normal(0, 0.04, 3)).astype(np.float32)
    lit: Pixels = view ** np.float32(np.exp(random.normal(0, 0.1))) * lamp * gain
    return lit
