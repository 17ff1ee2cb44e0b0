"""The classical statistics that the rankers read, in named groups."""

from collections import defaultdict
from collections.abc import Callable

import cv2
import numpy as np

from texsim_features.autoregressive.mrsar import mrsar_parameters
from texsim_features.autoregressive.windows import moments
from texsim_features.codes.basic import count_codes
from texsim_features.perceptual import SIDE
from texsim_features.perceptual.blobs import blob_statistics
from texsim_features.perceptual.envelopes import envelope_statistics
from texsim_features.perceptual.flow import flow_statistics
from texsim_features.perceptual.groups import Groups, Named
from texsim_features.perceptual.polarity import polarity_statistics
from texsim_features.perceptual.spectrum import spectral_statistics
from texsim_features.perceptual.tiles import square_tiles
from texsim_features.picture import Level, Picture
from texsim_numerics.vectors import Floats

LEVELS = 4


def classical_statistics(picture: Picture) -> Groups:
    return picture.shared(over_tiles, SIDE, _of_square)


def over_tiles(picture: Picture, side: int, measure: Callable[[Floats], Named]) -> Groups:
    """The mean of `measure` over the picture's tiles. What it yields under one name is joined."""
    tiles = [_grouped(measure(tile)) for tile in square_tiles(picture, side)]
    return {name: np.mean([tile[name] for tile in tiles], axis=0) for name in tiles[0]}


def _grouped(parts: Named) -> Groups:
    groups = defaultdict(list)
    for name, values in parts:
        groups[name].append(values)
    return {name: np.concatenate(group, None, dtype=np.float32) for name, group in groups.items()}


def _of_square(z: Floats) -> Named:
    yield from spectral_statistics(z)
    yield from envelope_statistics(z)
    yield from _by_level(z)
    yield from polarity_statistics(z)


def _by_level(z: Floats) -> Named:
    for level in range(LEVELS):
        across = np.asarray(cv2.Scharr(z, -1, 1, 0, scale=1 / 32), np.float32)
        down = np.asarray(cv2.Scharr(z, -1, 0, 1, scale=1 / 32), np.float32)
        yield from flow_statistics(across, down)
        # At the finest level these would mostly measure the file's resolution and compression.
        if level > 0:
            yield from blob_statistics(z, np.sqrt(across * across + down * down))
            yield from _local_patterns(z)
        z = np.asarray(cv2.pyrDown(z), np.float32)


def _local_patterns(z: Floats) -> Named:
    # Codes tie within a fraction of the grey value, so keep that away from zero.
    counts = count_codes(z + np.float32(100))
    yield "binary patterns", np.sqrt(counts / counts.sum())
    means, spreads = moments(mrsar_parameters(Level(z)))
    yield "autoregression", means
    yield "autoregression spread", np.log(spreads + 1e-3)
