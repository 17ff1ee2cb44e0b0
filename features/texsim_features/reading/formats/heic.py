"""HEIC through pi-heif, whose libheif and libde265 are LGPL. It has no encoder, which is GPL."""

import io

import numpy as np
import pi_heif

from texsim_features.reading import profiles
from texsim_features.reading.samples import Raster, unmultiply


def size(content: bytes) -> tuple[int, int]:
    width, height = pi_heif.open_heif(io.BytesIO(content)).size
    return width, height


def read(content: bytes) -> Raster:
    """The primary image. libheif turns it upright; the EXIF tag only repeats that turn."""
    file = pi_heif.open_heif(io.BytesIO(content), convert_hdr_to_8bit=False)
    pixels = np.array(file)  # a copy: the decoded data is freed with `file`
    if file.premultiplied_alpha:
        unmultiply(pixels[..., :-1], pixels[..., -1:])
    profile = file.info.get("icc_profile")
    if codes := file.info.get("nclx_profile"):
        profile = profiles.of_code_points(
            codes["color_primaries"], codes["transfer_characteristics"]
        )
    return Raster(pixels, profile)
