"""AVIF through Pillow's libavif."""

import io
import re
from dataclasses import replace

from PIL.AvifImagePlugin import AvifImageFile

from texsim_features.reading import pillow, profiles
from texsim_features.reading.samples import Raster

# Pillow passes on an ICC profile, but not the code points that most files have in its place.
_CODE_POINTS = re.compile(rb"\x00\x00\x00\x13colrnclx\x00(.)\x00(.)", re.DOTALL)


def size(content: bytes) -> tuple[int, int]:
    return AvifImageFile(io.BytesIO(content)).size


def read(content: bytes) -> Raster:
    raster = pillow.raster(AvifImageFile(io.BytesIO(content)))
    if not raster.profile and (found := _CODE_POINTS.search(content)):
        return replace(raster, profile=profiles.of_code_points(*map(ord, found.groups())))
    return raster
