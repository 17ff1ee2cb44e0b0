"""Hot pixels and no-data values, which would otherwise set the range of a float image."""

import numpy as np

from texsim_features.reading.limits import ImageError
from texsim_features.reading.samples import Pixels

SAMPLES = 250_000
FEWEST_VALUES = 128  # among fewer, none can be said to stand out
# The bulk of the values is what remains without this share at each end.
TAIL_SHARE = 0.001
# Distances from the bulk, in multiples of its width. A value past FAR is always an outlier. One
# past NEAR is, if it also leaves the usual range that holds the bulk.
NEAR, FAR = 2, 50
USUAL_WHITES = (1, 255, 65535)
# Markers such as -9999, -32768 and -3.4e38 can lie close to real heights, and cover any area.
LOW_MARKERS, HIGH_MARKERS = -999, 9999
MOST_MARKERS = 3


def usable_pixels(samples: Pixels, visible: Pixels | None) -> Pixels | None:
    """Which visible pixels hold a measurement. None, as for `visible`, means all."""
    if samples.dtype.kind not in "fi":
        return visible
    values = _sorted_sample(samples, visible)
    measurements = _without_markers(values)
    low, high = _fences(measurements)
    if measurements[0] > values[0]:
        low = max(low, values[0] / 2 + measurements[0] / 2)
    if low <= float(samples.min()) and float(samples.max()) <= high:
        return visible
    within = (samples >= np.float64(low)) & (samples <= np.float64(high))
    usable = np.asarray(within.all(axis=2))
    if visible is not None:
        usable &= visible
    if not usable.any():
        raise ImageError("every pixel has a non-finite value (NaN or infinity) or no data")
    return usable


def _sorted_sample(samples: Pixels, visible: Pixels | None) -> Pixels:
    finite = np.isfinite(samples) if visible is None else np.isfinite(samples) & visible[..., None]
    values = samples.reshape(-1) if finite.all() else samples[finite]
    if not values.size:
        raise ImageError("the image has only non-finite values (NaN or infinity)")
    if values.size > SAMPLES:
        values = np.random.default_rng(0).choice(values, SAMPLES)
    return np.sort(values).astype(np.float64)


def _without_markers(values: Pixels) -> Pixels:
    """Leave out the lowest and the highest value if they stand apart, however often they occur."""
    for _ in range(MOST_MARKERS):
        inner = values[(values > values[0]) & (values < values[-1])]
        if len(inner) < FEWEST_VALUES:
            break
        low, high = _bulk(inner)
        lowest, highest = float(values[0]), float(values[-1])
        width = high - low or np.inf
        if lowest <= LOW_MARKERS and float(inner[0]) - lowest > width / 2:
            values = values[values > lowest]
        elif highest >= HIGH_MARKERS and highest - float(inner[-1]) > FAR * width:
            values = values[values < highest]
        else:
            break
    return values


def _bulk(values: Pixels) -> tuple[float, float]:
    tail = int(TAIL_SHARE * len(values)) + (len(values) >= FEWEST_VALUES)
    return float(values[tail]), float(values[-1 - tail])


def _fences(values: Pixels) -> tuple[float, float]:
    low, high = _bulk(values)
    width, largest = high - low, float(np.finfo(np.float64).max)
    if width == 0:  # a few marks on a plain ground are the picture
        return -largest, largest
    lowest, highest = low - NEAR * width, high + NEAR * width
    white = next((white for white in USUAL_WHITES if low >= 0 and high <= white), None)
    if white:
        lowest = min(lowest, max(0, low - FAR * width))
        highest = max(highest, min(white, high + FAR * width))
    return max(lowest, -largest), min(highest, largest)
