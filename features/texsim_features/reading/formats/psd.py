"""The flattened image of a Photoshop file, through psd-tools."""

import io
import struct

import numpy as np
from psd_tools import PSDImage
from psd_tools.constants import ColorMode, Compression, Resource, Tag
from psd_tools.psd import PSD

from texsim_features.reading import pillow
from texsim_features.reading.limits import ImageError, check_sample_bytes
from texsim_features.reading.samples import Pixels, Raster, full_scale, unmultiply

_COLOUR_CHANNELS = {ColorMode.GRAYSCALE: 1, ColorMode.RGB: 3}
_TYPES = {8: "u1", 16: "u2", 32: "f4"}
_TRANSPARENCY_TAGS = (
    Tag.SAVING_MERGED_TRANSPARENCY,
    Tag.SAVING_MERGED_TRANSPARENCY16,
    Tag.SAVING_MERGED_TRANSPARENCY32,
)


def size(content: bytes) -> tuple[int, int]:
    channels, height, width, depth = struct.unpack_from(">HIIH", content, 12)
    check_sample_bytes(channels * height * width * depth // 8)
    return width, height


def read(content: bytes) -> Raster:
    file = PSD.read(io.BytesIO(content))
    version = file.image_resources.get_data(Resource.VERSION_INFO)
    if version and not version.has_composite:
        raise ImageError("the PSD file has no flattened image: save it with Maximize Compatibility")
    _check_whole(file)
    profile = file.image_resources.get_data(Resource.ICC_PROFILE)
    if file.header.color_mode in _COLOUR_CHANNELS:
        return Raster(_samples(file), profile, is_linear=file.header.depth == 32)
    image = PSDImage(file).topil(apply_icc=False)
    if image is None:
        raise ValueError("its flattened image cannot be decoded")
    image.info["icc_profile"] = profile
    return pillow.raster(image)


def _check_whole(file: PSD) -> None:
    """psd-tools fills in missing rows with black."""
    header, data = file.header, file.image_data.data
    if file.image_data.compression == Compression.RLE:
        row_bytes = np.frombuffer(data, f">u{2 * header.version}", header.channels * header.height)
        if row_bytes.nbytes + row_bytes.sum() > len(data):
            raise ValueError("its pixel data runs past the end of the file")


def _samples(file: PSD) -> Pixels:
    header, dtype = file.header, _TYPES[file.header.depth]
    count = _COLOUR_CHANNELS[header.color_mode]
    has_alpha = header.channels > count and _is_transparent(file)
    planes = file.image_data.get_data(header)[: count + has_alpha]
    shape = (header.height, header.width)
    samples = np.dstack([np.ndarray(shape, f">{dtype}", bytes(plane)) for plane in planes])
    samples = samples.astype(dtype, copy=False)
    if has_alpha and header.depth < 32:
        # Photoshop lays the colour on white, which premultiplies its negative.
        negative = full_scale(samples) - samples[..., :-1]
        unmultiply(negative, samples[..., -1:])
        samples[..., :-1] = full_scale(samples) - negative
    return samples


def _is_transparent(file: PSD) -> bool:
    """Otherwise the channels after the colour are saved selections or packed maps."""
    layers = file.layer_and_mask_information
    if layers.layer_info and layers.layer_info.layer_count < 0:
        return True
    return any(tag in (layers.tagged_blocks or ()) for tag in _TRANSPARENCY_TAGS)
