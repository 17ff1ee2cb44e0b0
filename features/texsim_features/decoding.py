"""Files, bytes and arrays -> pixels."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL.Image import DecompressionBombError

from texsim_features.reading.formats import FORMATS, Format, format_of
from texsim_features.reading.limits import (
    MAX_PIXELS,
    ImageError,
    ImageTooLarge,
    checked_pixel_count,
)
from texsim_features.reading.samples import standard_samples
from texsim_features.reading.transparency import flattened

__all__ = [
    "IMAGE_SUFFIXES",
    "MAX_PIXELS",
    "ImageError",
    "ImageSource",
    "ImageTooLarge",
    "decode",
    "encode_array",
    "pixel_count",
    "suffix_of",
]

ImageSource = str | os.PathLike[str] | bytes | NDArray[Any]

# In lower case, with the dot.
IMAGE_SUFFIXES = frozenset(suffix for known in FORMATS for suffix in known.suffixes)


def decode(image: ImageSource) -> NDArray[Any]:
    """Upright, opaque pixels: rows x columns (grey) or rows x columns x 3 (RGB).

    The type is uint8, uint16, or float32 in 0..1. The result may be read-only, or share memory
    with an array that was passed in. Raises `ImageError` for anything that cannot be used.
    """
    if isinstance(image, np.ndarray):
        return _standard_pixels(np.asarray(image))
    content = image if isinstance(image, bytes) else _file_content(Path(image))
    pixel_count(content)
    with _reading(content) as found:
        stored = found.read(content)
    return _standard_pixels(stored)


def pixel_count(content: bytes) -> int:
    """Width times height, from the header alone. Raises `ImageTooLarge` past the limits."""
    with _reading(content) as found:
        return checked_pixel_count(*found.size(content))


def suffix_of(content: bytes) -> str:
    """The usual file suffix for this image, such as ".png"."""
    return format_of(content).suffixes[0]


def encode_array(array: NDArray[Any]) -> bytes:
    """A PNG file (TIFF for floats) that decodes to exactly what `array` decodes to."""
    pixels = decode(array).copy()  # libpng's wrapper refuses the strides of some one-pixel views
    if pixels.dtype != np.float32:
        return bytes(imagecodecs.png_encode(pixels, level=1, filter=imagecodecs.PNG.FILTER.SUB))
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, photometric="rgb" if pixels.ndim == 3 else "minisblack")
    return file.getvalue()


def _file_content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ImageError(f"cannot read {path}: {error.strerror}") from error


@contextmanager
def _reading(content: bytes) -> Iterator[Format]:
    found = format_of(content)
    try:
        yield found
    except ImageError:
        raise
    except DecompressionBombError as error:
        raise ImageTooLarge(f"the image is past the limit of {MAX_PIXELS:,} pixels") from error
    except MemoryError as error:
        raise ImageTooLarge(f"there is not enough memory to read this {found.name} file") from error
    except Exception as error:  # Decoders raise nearly every type of exception on damaged files.
        raise ImageError(
            f"the {found.name} file is truncated, damaged or of an unsupported kind: {error}"
        ) from error


def _standard_pixels(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind not in "buif":
        raise ImageError(f"pixels must be booleans, integers or floats, not {array.dtype}")
    if array.ndim != 2 and not (array.ndim == 3 and 1 <= array.shape[2] <= 4):
        raise ImageError(
            "an image is rows x columns, or rows x columns x 1 to 4 channels "
            f"(grey, grey and alpha, RGB, RGBA), not of shape {array.shape}"
        )
    checked_pixel_count(array.shape[1], array.shape[0])
    channels = np.atleast_3d(array)
    if channels.shape[2] in (2, 4):
        pixels = flattened(channels[..., :-1], channels[..., -1])
    else:
        pixels = standard_samples(channels)
    return np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
