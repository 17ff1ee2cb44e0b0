"""An image -> the small picture by which its copies are known."""

import io
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL.JpegImagePlugin import JpegImageFile

from texsim_features.decoding import read_image, suffix_of
from texsim_features.reading.formats import format_of

SIDE, COLOUR_SIDE = 64, 16  # whatever the image's shape
USUAL_COARSENESS = 10  # of a lossy file that does not state its own: a JPEG's at quality 60
_LOSSY_SUFFIXES = (".jpg", ".webp", ".avif", ".heic", ".jxl", ".jp2", ".dds", ".gif")

# Shades are in 255ths of white.
_LAYOUT = np.dtype(
    [
        ("width", "<i4"),
        ("height", "<i4"),
        ("coarseness", "<f4"),  # the step in which its file holds broad changes of shade
        ("darkest", "<f4"),
        ("step", "<f4"),
        ("luma", "u1", (SIDE, SIDE)),  # in steps above the darkest
        ("chroma", "<f2", (COLOUR_SIDE, COLOUR_SIDE, 2)),
    ]
)

Fingerprint = np.void
Plane = NDArray[np.float32]


def fingerprint_of(image: bytes) -> bytes:
    pixels = read_image(image, least_side=4 * SIDE).pixels
    short, long = sorted(format_of(image).reader.size(image))
    width, height = (short, long) if pixels.shape[0] > pixels.shape[1] else (long, short)

    small = _shrunk(pixels)
    if small.ndim == 2:
        luma, chroma = small, np.zeros((COLOUR_SIDE, COLOUR_SIDE, 2), np.float32)
    else:
        converted = np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb), np.float32)
        luma, chroma = converted[..., 0], _resized(converted[..., 1:], COLOUR_SIDE) - 0.5
    darkest, step = luma.min(), max(np.ptp(luma) / 255, 1e-9)
    steps = np.rint((luma - darkest) / step)
    fields = width, height, _coarseness(image, pixels), darkest, step, steps, chroma
    return np.array(fields, _LAYOUT).tobytes()


def fingerprint_task(features: object, image: bytes, size: int) -> bytes:
    """In the form of an executor's task, which workers can import."""
    return fingerprint_of(image)


def unpacked(content: bytes) -> Fingerprint:
    fingerprint: Fingerprint = np.frombuffer(content, _LAYOUT)[0]
    return fingerprint


def luma_of(fingerprint: Fingerprint) -> Plane:
    return np.asarray(
        fingerprint["luma"] * fingerprint["step"] + fingerprint["darkest"], np.float32
    )


def _coarseness(image: bytes, pixels: NDArray[Any]) -> float:
    suffix = suffix_of(image)
    if suffix == ".jpg":
        with JpegImageFile(io.BytesIO(image)) as file:
            if table := file.quantization.get(0):
                return float(np.reshape(table, (8, 8))[:2, :2].mean())
    if suffix in _LOSSY_SUFFIXES:
        return USUAL_COARSENESS
    return 1 if pixels.dtype == np.uint8 else 1 / 256


def _shrunk(pixels: NDArray[Any]) -> Plane:
    """Blurred first, as a weave's aliases would differ between copies."""
    white = 1 if pixels.dtype == np.float32 else np.iinfo(pixels.dtype).max
    if min(pixels.shape[:2]) > 8 * SIDE:
        pixels = cv2.resize(pixels, (8 * SIDE, 8 * SIDE), interpolation=cv2.INTER_AREA)
    shades = pixels.astype(np.float32) * np.float32(255 / white)
    height, width = shades.shape[:2]
    return _resized(
        cv2.GaussianBlur(shades, (0, 0), 0.6 * width / SIDE, sigmaY=0.6 * height / SIDE), SIDE
    )


def _resized(plane: NDArray[Any], side: int) -> Plane:
    method = cv2.INTER_AREA if min(plane.shape[:2]) >= side else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(plane, (side, side), interpolation=method), np.float32)
