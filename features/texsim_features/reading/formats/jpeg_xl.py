"""JPEG XL through imagecodecs' libjxl.

imagecodecs gives only pixels, so the header and the profile are asked of the same library directly,
through its stable C interface. Other bindings are GPL, or decode before they give the size.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

import imagecodecs
from imagecodecs import _jpegxl

from texsim_features.reading.limits import check_sample_bytes
from texsim_features.reading.samples import Raster, at_full_scale, unmultiply

_libjxl = ctypes.CDLL(_jpegxl.__file__)
_libjxl.JxlDecoderCreate.restype = ctypes.c_void_p
# Before 0.9 the calls for the profile took one more argument, and ours would crash the process.
if not 9_000 <= _libjxl.JxlDecoderVersion() < 2_000_000:
    raise ImportError(f"texsim cannot read JPEG XL with {imagecodecs.jpegxl_version()}")
_SUCCESS, _BASIC_INFO, _COLOUR_ENCODING = 0, 0x40, 0x100  # JxlDecoderStatus
_PROFILE_OF_PIXELS = 1  # JxlColorProfileTarget


class _BasicInfo(ctypes.Structure):
    """JxlBasicInfo, with the fields that are not needed run together."""

    _fields_ = (
        ("have_container", ctypes.c_int),
        ("width", ctypes.c_uint32),
        ("height", ctypes.c_uint32),
        ("depth", ctypes.c_uint32),
        ("exponent_bits_to_orientation", ctypes.c_uint32 * 9),
        ("colour_channels", ctypes.c_uint32),
        ("extra_channels", ctypes.c_uint32),
        ("alpha_depth", ctypes.c_uint32),
        ("alpha_exponent_bits", ctypes.c_uint32),
        ("alpha_premultiplied", ctypes.c_int),
        ("rest", ctypes.c_uint32 * 64),
    )


def size(content: bytes) -> tuple[int, int]:
    info = _basic_info(content)
    check_sample_bytes(4 * info.width * info.height * (info.colour_channels + info.extra_channels))
    return info.width, info.height


def read(content: bytes) -> Raster:
    info = _basic_info(content)
    pixels = at_full_scale(imagecodecs.jpegxl_decode(content, index=0, numthreads=1), info.depth)
    if pixels.shape[:2] != (info.height, info.width):
        raise ValueError("it has channels other than colour and alpha")
    if info.alpha_premultiplied:
        unmultiply(pixels[..., :-1], pixels[..., -1:])
    return Raster(pixels, _profile(content))


def _basic_info(content: bytes) -> _BasicInfo:
    info = _BasicInfo()
    with _decoder_at(_BASIC_INFO, content) as decoder:
        if _libjxl.JxlDecoderGetBasicInfo(decoder, ctypes.byref(info)) != _SUCCESS:
            raise ValueError("its header cannot be read")
    return info


def _profile(content: bytes) -> bytes:
    length = ctypes.c_size_t()
    with _decoder_at(_COLOUR_ENCODING, content) as decoder:
        _libjxl.JxlDecoderGetICCProfileSize(decoder, _PROFILE_OF_PIXELS, ctypes.byref(length))
        profile = ctypes.create_string_buffer(length.value)
        _libjxl.JxlDecoderGetColorAsICCProfile(decoder, _PROFILE_OF_PIXELS, profile, length)
    return profile.raw


@contextmanager
def _decoder_at(event: int, content: bytes) -> Iterator[ctypes.c_void_p]:
    decoder = ctypes.c_void_p(_libjxl.JxlDecoderCreate(None))
    if not decoder:
        raise MemoryError
    try:
        _libjxl.JxlDecoderSubscribeEvents(decoder, event)
        _libjxl.JxlDecoderSetInput(decoder, content, ctypes.c_size_t(len(content)))
        if _libjxl.JxlDecoderProcessInput(decoder) != event:
            raise ValueError("its header cannot be read")
        yield decoder
    finally:
        _libjxl.JxlDecoderDestroy(decoder)
