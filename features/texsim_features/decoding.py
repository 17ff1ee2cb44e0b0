"""Files, bytes and arrays -> pixels."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_features.reading.formats import FORMATS, JPEG, Format, format_of
from texsim_features.reading.limits import (
    MAX_PIXELS,
    ImageError,
    ImageTooLarge,
    StoredImage,
    checked_pixel_count,
)
from texsim_features.reading.samples import Raster
from texsim_features.reading.standard import Decoded, standardised

__all__ = [
    "IMAGE_SUFFIXES",
    "MAX_PIXELS",
    "READING_VERSION",
    "Decoded",
    "ImageError",
    "ImageSource",
    "ImageTooLarge",
    "StoredImage",
    "decode",
    "encode_array",
    "pixel_count",
    "read_image",
    "suffix_of",
]

# Raise this when some file decodes to other pixels: stored vectors and thumbnails are made again.
READING_VERSION = 2

ImageSource = str | os.PathLike[str] | bytes | NDArray[Any]

# In lower case, with the dot.
IMAGE_SUFFIXES = frozenset(suffix for known in FORMATS for suffix in known.suffixes)


def decode(image: ImageSource, least_side: int | None = None) -> NDArray[Any]:
    """Upright, opaque sRGB pixels: rows x columns (grey) or rows x columns x 3.

    The type is uint8, uint16, or float32 in 0..1. The result may be read-only, or share memory
    with an array that was passed in. Raises `ImageError` for anything that cannot be used.

    With `least_side`, a JPEG is decoded at 1/2, 1/4 or 1/8 of its size, as long as its shorter
    side stays that long.
    """
    return read_image(image, least_side).pixels


def read_image(image: ImageSource, least_side: int | None = None) -> Decoded:
    """The pixels that `decode` gives, and which of them are visible."""
    if isinstance(image, np.ndarray):
        return standardised(Raster(np.asarray(image)))
    content = image if isinstance(image, bytes) else _file_content(Path(image))
    pixel_count(content)
    with _reading(content) as found:
        read = found.reader.read
        return standardised(read(content, least_side) if found is JPEG else read(content))


def pixel_count(content: bytes) -> int:
    """Width times height, from the header alone. Raises `ImageTooLarge` past the limits."""
    with _reading(content) as found:
        return checked_pixel_count(*found.reader.size(content))


def suffix_of(content: bytes) -> str:
    """The usual file suffix for this image, such as ".png"."""
    return format_of(content).suffixes[0]


def encode_array(array: NDArray[Any]) -> bytes:
    """A PNG file (TIFF for other types) that decodes to exactly what `array` decodes to."""
    import imagecodecs
    import tifffile

    decoded = read_image(array)
    # Decoded pixels make the smaller file, but floats might not survive being decoded twice.
    is_plain = decoded.opacity is None and decoded.pixels.dtype != np.float32
    samples = decoded.pixels if is_plain else array
    # libpng's wrapper refuses the strides of some one-pixel views, and TIFF's bits have no alpha.
    samples = samples * np.uint8(255) if samples.dtype == bool else samples.copy()
    if samples.dtype in (np.uint8, np.uint16):
        return bytes(imagecodecs.png_encode(samples, level=1, filter=imagecodecs.PNG.FILTER.SUB))
    channels = np.atleast_3d(samples).shape[2]
    file = io.BytesIO()
    tifffile.imwrite(
        file,
        samples.reshape(samples.shape[:2]) if channels == 1 else samples,
        photometric="rgb" if channels > 2 else "minisblack",
        extrasamples=["unassalpha"] if channels in (2, 4) else None,
    )
    return file.getvalue()


def _file_content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ImageError(f"cannot read {path}: {error.strerror}") from error


@contextmanager
def _reading(content: bytes) -> Iterator[Format]:
    from PIL.Image import DecompressionBombError

    found = format_of(content)
    try:
        yield found
    except (ImageError, ImportError):
        raise
    except DecompressionBombError as error:
        raise ImageTooLarge(f"the image is past the limit of {MAX_PIXELS:,} pixels") from error
    except MemoryError as error:
        raise ImageTooLarge(f"there is not enough memory to read this {found.name} file") from error
    except Exception as error:  # Decoders raise nearly every type of exception on damaged files.
        raise ImageError(
            f"the {found.name} file is truncated, damaged or of an unsupported kind: {error}"
        ) from error
