"""Images as clients send them -> files that can be stored."""

import math
import re

import numpy as np

from texsim.errors import InvalidArgument
from texsim.v1.textures import Image
from texsim.wire import check_image_bytes
from texsim_features.decoding import encode_array

_NUMERIC = re.compile(r"[<>|=]?(b1|[iu][1248]|f[248])")


def image_file(image: Image) -> bytes:
    """The file as it was sent, or a lossless file of the raw pixels."""
    check_image_bytes(len(image.content))
    if not image.shape:
        return image.content
    if not _NUMERIC.fullmatch(image.dtype):
        raise InvalidArgument(f"pixels must be numbers, such as '|u1', not {image.dtype[:20]!r}")
    dtype = np.dtype(image.dtype)
    if len(image.shape) not in (2, 3) or min(image.shape) < 1:
        raise InvalidArgument("an image array is rows x columns, or rows x columns x channels")
    if math.prod(image.shape) * dtype.itemsize != len(image.content):
        raise InvalidArgument(f"{len(image.content)} bytes do not make {image.shape} of {dtype}")
    return encode_array(np.frombuffer(image.content, dtype).reshape(image.shape))
