"""Finds the plain frames and margins around a texture.

A margin is a band of one colour along an edge. It ends at a sharp, straight boundary, and no band
like it lies further in, as one would among stripes, tiles or planks.

Distances between colours are in 8-bit grey levels. A change to what is found here changes
vectors, so raise `decoding.READING_VERSION` with it.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from texsim_numerics.vectors import Floats

if TYPE_CHECKING:
    from texsim_features.picture import Picture

Pixels = NDArray[Any]

MOST_NESTED = 4
SMALLEST_CONTENT = 8  # pixels a side
SAMPLES = 128  # along each row or column

# How far a margin's lines may stray from its colour: a share of the texture's own distance from
# that colour, because JPEG's ringing grows with it, within these bounds.
NOISE_SHARE, LEAST_NOISE, MOST_NOISE = 0.25, 1.0, 14.0
# With an edge left open there is less evidence, so the outermost lines must be plainer.
OPEN_NOISE = 1.5
STEP = 4  # how many times further from the colour the texture starts than the margin lies
# One clean margin suggests a frame, whose other sides may ring this many times more.
LENIENCY = 2
STRAIGHT_SHARE = 0.4  # of the boundary's length must show the step
LEAST_STEP = 4.0
JOINT_SHARE = 0.6  # of a line's length: the joints between tiles need not run right across
BLENDED_LINES = 2  # that scaling may have mixed from margin and texture

# RGB to brightness and two colour differences, which count for less because JPEG smears them.
_OPPONENTS = np.array([[0.3, 0.25, -0.05], [0.59, -0.2, -0.15], [0.11, -0.05, 0.2]], np.float32)
# Spread evenly but not regularly, so that they cannot fall in step with a pattern.
_PLACES = np.sort(np.arange(1, SAMPLES + 1) * (5**0.5 - 1) / 2 % 1)


class Margin(NamedTuple):
    width: int
    colour: Floats
    noise: float  # of its outermost line
    tolerance: float


def content(picture: "Picture") -> Pixels:
    """The picture's pixels without their margins. Call it through `picture.shared`."""
    return trimmed(picture.pixels)


def trimmed(pixels: Pixels) -> Pixels:
    """A view of decoded pixels without their plain frames and margins.

    >>> texture = np.random.default_rng(0).integers(0, 200, (40, 60), np.uint8)
    >>> trimmed(np.pad(texture, ((1, 9), (4, 4)), constant_values=255)).shape
    (40, 60)
    """
    for _ in range(MOST_NESTED):
        inside = _inside_margins(pixels)
        if inside is None:
            break
        pixels = inside
    return pixels


def _inside_margins(pixels: Pixels) -> Pixels | None:
    if min(pixels.shape[:2]) <= SMALLEST_CONTENT:
        return None
    margins = _margins(pixels)
    found = [each for each in margins if each]
    if not found:
        return None

    top, bottom, left, right = (each.width if each else 0 for each in margins)
    rows, columns = pixels.shape[:2]
    if min(rows - top - bottom, columns - left - right) < SMALLEST_CONTENT:
        return None
    inside = pixels[top : rows - bottom, left : columns - right]
    bounded = [(side, each) for side, each in zip(_sides(inside), margins, strict=True) if each]
    if np.mean([_step_share(side, each) for side, each in bounded]) < STRAIGHT_SHARE:
        return None
    recurring = [_recurs(side, each) for side, each in bounded]
    if len(found) == 4:
        return None if all(recurring[:2]) or all(recurring[2:]) else inside
    is_pattern = any(recurring) or any(_is_striped(side, each) for side, each in bounded)
    return None if is_pattern else inside


def _sides(pixels: Pixels) -> list[Pixels]:
    """Views whose first line is the top, the bottom, the left and the right edge."""
    turned = pixels.swapaxes(0, 1)
    return [pixels, pixels[::-1], turned, turned[::-1]]


def _margins(pixels: Pixels) -> list[Margin | None]:
    """Those of a whole frame, or else the clean ones."""
    margins = [_margin(side) for side in _sides(pixels)]
    if _is_frame(margins):
        return margins
    clean = [each if each and each.noise <= OPEN_NOISE else None for each in margins]
    if not any(clean):
        return clean
    ringing = [
        each or _margin(side, LENIENCY) for each, side in zip(margins, _sides(pixels), strict=True)
    ]
    return ringing if _is_frame(ringing) else clean


def _margin(side: Pixels, leniency: float = 1) -> Margin | None:
    """The plain band along the first line, if it ends in a step."""
    edge = _sampled(side[:1])
    colour = np.median(edge[0], axis=0)
    noise = float(_distances(edge, colour).mean())
    if noise > MOST_NOISE:
        return None
    tolerance = leniency * _tolerance(side[:: max(len(side) // 64, 1)], colour, noise)
    if noise > tolerance:
        return None

    lines = _distances(_sampled(side), colour).mean(axis=1)
    width = int(np.argmax(lines > tolerance))
    start = lines[width : width + BLENDED_LINES + 1]
    if width == 0:
        return None
    # Ringing dulls a step, but a faint one does not ring.
    if start.max() < max(STEP / leniency * np.median(lines[:width]), LEAST_STEP * leniency):
        return None
    blended = int(np.argmax(start >= 0.7 * start.max()))
    return Margin(width + blended, colour, noise, tolerance)


def _tolerance(some_lines: Pixels, colour: Floats, noise: float) -> float:
    lines = _distances(_sampled(some_lines), colour).mean(axis=1)
    texture = lines[lines > noise + LEAST_NOISE]
    typical = np.median(texture) if len(texture) else 0
    return float(np.clip(NOISE_SHARE * typical, LEAST_NOISE, MOST_NOISE))


def _is_frame(margins: list[Margin | None]) -> bool:
    """Whether all four sides have a margin, of one colour."""
    colours = np.array([each.colour for each in margins if each])
    return len(colours) == 4 and _distances(colours, colours.mean(axis=0)).max() <= MOST_NOISE


def _step_share(inside: Pixels, margin: Margin) -> float:
    return float(np.mean(_distances(_sampled(inside[:1]), margin.colour) > margin.tolerance))


def _recurs(inside: Pixels, margin: Margin) -> bool:
    """Whether the texture has a band as plain as the margin, and at least half as wide."""
    distances = _distances(_sampled(inside), margin.colour)
    matching = distances <= 2 * margin.noise + margin.tolerance / 2
    alike = matching.mean(axis=1) >= JOINT_SHARE
    width = (margin.width + 1) // 2
    return bool(np.convolve(alike, np.ones(width)).max() >= width)


def _is_striped(inside: Pixels, margin: Margin) -> bool:
    """Whether most lines are as plain as the margin, which is then one more stripe."""
    lines = _sampled(inside)
    noise = _distances(lines, np.median(lines, axis=1, keepdims=True)).mean(axis=1)
    return bool(np.median(noise) <= 2 * margin.noise + LEAST_NOISE / 2)


def _sampled(lines: Pixels) -> Floats:
    """(line, sample, channel), in grey levels."""
    white = np.iinfo(lines.dtype).max if lines.dtype.kind == "u" else 1
    places = (_PLACES * lines.shape[1]).astype(np.intp)
    samples: Floats = lines[:, places] * np.float32(255 / white)
    return samples[..., None] if samples.ndim == 2 else samples @ _OPPONENTS


def _distances(samples: Floats, colour: Floats) -> Floats:
    differences = samples - colour
    distances: Floats = np.sqrt(np.einsum("...i,...i", differences, differences))
    return distances
