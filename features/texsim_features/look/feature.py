"""The default feature: pretrained networks and colour, mapped by a fitted model.

What measures an image is imported late: a search by id needs only this feature's identity.
"""

from functools import cache
from pathlib import Path

from texsim_features.definition import FeatureSet, Learning, Model
from texsim_features.look import SIDE
from texsim_features.perceptual.groups import Groups
from texsim_features.perceptual.ranker import assembled, joined, load_model
from texsim_features.picture import Picture
from texsim_numerics.vectors import Floats

MODEL_PATH = Path(__file__).with_name("look.npz")


def embed(model: Model, statistics: Floats) -> Floats:
    """The vector for one row of statistics, or one for each of several rows."""
    from texsim_features.look.encoding import read

    return assembled(model, read(model, statistics))


@cache
def shipped_model() -> Model:
    return load_model(MODEL_PATH)


def _statistics(picture: Picture) -> Groups:
    from texsim_features.look.statistics import look_statistics

    return look_statistics(picture)


def _describe(picture: Picture, model: Model) -> Floats:
    return embed(model, joined(_statistics(picture)))


LOOK = FeatureSet(
    summary="Colour, contrast and pattern, through pretrained networks; made for photographs",
    source=(
        "This project, over DINOv2 (Oquab et al. 2023) and MobileNetV3 (Howard et al. 2019); "
        "fitted to Pertex (Clarke et al. 2011), material samples (Filip et al.) and ambientCG"
    ),
    metric="euclidean",
    describe=_describe,
    per_level=False,
    side=SIDE,
    learning=Learning(shipped=shipped_model, sample=_statistics),
)
