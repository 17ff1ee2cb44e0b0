"""A file's samples -> opaque sRGB pixels of a standard type."""

from dataclasses import dataclass

import numpy as np

from texsim_features.reading.limits import ImageError, checked_pixel_count
from texsim_features.reading.outliers import usable_pixels
from texsim_features.reading.samples import Pixels, Raster, standard_samples

# Fewer hidden pixels than this are flaws: they are filled in and forgotten.
LEAST_HIDDEN_SHARE = 0.005


@dataclass(frozen=True)
class Decoded:
    """`pixels` are opaque. Where `opacity` (uint8) is 0 they are fill, and elsewhere real.

    There is no opacity if next to nothing is hidden, if alpha holds another map, or if alpha is
    the pattern, as in lace: that is laid on a contrasting ground.
    """

    pixels: Pixels
    opacity: Pixels | None = None
    is_reduced: bool = False  # see `least_side` in `decode`


def standardised(raster: Raster) -> Decoded:
    from texsim_features.reading import transparency  # loads OpenCV

    channels = _checked_channels(raster.samples)
    samples, opacity = channels, None
    if channels.shape[2] in (2, 4):
        samples, opacity = channels[..., :-1], transparency.opacity_of(channels[..., -1])

    if opacity is not None and transparency.is_packed_map(samples, opacity):
        opacity = None
    visible = usable_pixels(samples, None if opacity is None else opacity > 0)
    if visible is None:
        return Decoded(_squeezed(_colour(samples, raster)), is_reduced=raster.is_reduced)

    # Hidden values must not sway the choice of range.
    any_visible = samples[np.unravel_index(visible.argmax(), visible.shape)]
    colour = _colour(np.where(visible[..., None], samples, any_visible), raster)
    has_alpha = opacity is not None
    opacity = visible * (np.uint8(255) if opacity is None else opacity)
    if has_alpha and transparency.is_pattern(colour, opacity):
        pixels = transparency.on_contrasting_ground(colour, opacity)
        return Decoded(_squeezed(standard_samples(pixels)))
    pixels = _squeezed(standard_samples(transparency.filled_in(colour, visible)))
    return Decoded(pixels, opacity if 1 - visible.mean() >= LEAST_HIDDEN_SHARE else None)


def _checked_channels(array: Pixels) -> Pixels:
    if array.dtype.kind not in "buif":
        raise ImageError(f"pixels must be booleans, integers or floats, not {array.dtype}")
    if array.ndim != 2 and not (array.ndim == 3 and 1 <= array.shape[2] <= 4):
        raise ImageError(
            "an image is rows x columns, or rows x columns x 1 to 4 channels "
            f"(grey, grey and alpha, RGB, RGBA), not of shape {array.shape}"
        )
    checked_pixel_count(array.shape[1], array.shape[0])
    return np.atleast_3d(array)


def _colour(samples: Pixels, raster: Raster) -> Pixels:
    from texsim_features.reading.colour import in_srgb  # loads imagecodecs

    converted = in_srgb(samples, raster.profile, raster.is_linear)
    return np.ascontiguousarray(standard_samples(converted))


def _squeezed(pixels: Pixels) -> Pixels:
    return np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
