"""What `look` measures: two pretrained networks' responses, colour, and direction."""

from collections.abc import Iterator

import cv2
import numpy as np

from texsim_features.look import SIDE
from texsim_features.margins import content
from texsim_features.networks.dinov2 import PATCH, dinov2
from texsim_features.networks.mobilenet import mobilenet
from texsim_features.perceptual.colour import quantile_means, small_rgb
from texsim_features.perceptual.groups import Groups, Named
from texsim_features.picture import Picture, central_part
from texsim_features.spare_core import side_by_side
from texsim_numerics.vectors import Floats

DINOV2_SIDE = 168
MOST_ASPECT = 2
MOBILENET_BLOCKS = 12
DINOV2_BLOCKS = (6, 9, 12)
DIRECTION_LEVELS = 3
DIRECTION_LENGTH = 4 * DIRECTION_LEVELS

_FAINT_GRADIENT = 1e-5  # a squared gradient that is noise, and has no direction


def look_statistics(picture: Picture) -> Groups:
    """The networks' groups come first, and colour and direction last."""
    rgb = small_rgb(central_part(picture.shared(content), MOST_ASPECT), SIDE)
    by_dinov2, by_mobilenet = side_by_side(
        lambda: dict(_dinov2_statistics(rgb)), lambda: dict(_mobilenet_statistics(rgb))
    )
    return {
        **by_mobilenet,
        **by_dinov2,
        "colour": quantile_means(rgb),
        "direction": np.concatenate(list(_directions(rgb))),
    }


def _mobilenet_statistics(rgb: Floats) -> Named:
    """Each channel's mean and deviation, averaged over the image and its quarter turn."""
    network = mobilenet(MOBILENET_BLOCKS)
    upright, turned = (network.statistics(view[None]) for view in (rgb, np.rot90(rgb)))
    for block, pair in enumerate(zip(upright, turned, strict=True), 1):
        moments = np.mean(pair, axis=0).ravel()
        yield f"mobilenet block {block}", np.sign(moments) * np.sqrt(np.abs(moments))


def _dinov2_statistics(rgb: Floats) -> Named:
    rows, columns = (PATCH * round(side * DINOV2_SIDE / SIDE / PATCH) for side in rgb.shape[:2])
    image = np.asarray(cv2.resize(rgb, (columns, rows), interpolation=cv2.INTER_AREA), np.float32)
    [blocks] = dinov2(DINOV2_BLOCKS, int8=True).tokens(image[None])
    for block, tokens in zip(DINOV2_BLOCKS, blocks, strict=True):
        yield f"dinov2 block {block} mean", tokens[1:].mean(axis=0)
        yield f"dinov2 block {block} deviation", tokens[1:].std(axis=0)
    yield "dinov2 class token", blocks[-1, 0]


def _directions(rgb: Floats) -> Iterator[Floats]:
    """The gradients' second and fourth angular harmonics: which way stripes and grids run."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    for _ in range(DIRECTION_LEVELS):
        grey = cv2.pyrDown(grey)
        across, down = (cv2.Scharr(grey, -1, x, 1 - x, scale=1 / 32) for x in (1, 0))
        doubled = (across + np.complex64(1j) * down) ** 2
        energy = np.abs(doubled) + _FAINT_GRADIENT
        harmonics = np.array([doubled.sum(), np.sum(doubled**2 / energy)]) / energy.sum()
        yield np.concatenate([harmonics.real, harmonics.imag], dtype=np.float32)
