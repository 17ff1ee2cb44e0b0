"""Features of traced contours."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from texsim_features.picture import Level

MODULES = {"sdocs": "sdocs", "pmif": "sdocs", "cch": "chain_codes"}


def contour_map(level: "Level") -> "NDArray[np.bool_]":
    """True on the level's Canny edges, thinned to one pixel."""
    from texsim_features.contours.tracing import skeleton  # late: the registry loads no kernels

    return level.shared(skeleton)[1:-1, 1:-1].astype(bool)
