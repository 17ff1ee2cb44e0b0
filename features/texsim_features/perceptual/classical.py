"""Fast classical statistics, mapped by a model fitted to judgements."""

from functools import partial

from texsim_features.definition import FeatureSet, Learning, Model
from texsim_features.perceptual import SIDE
from texsim_features.perceptual.groups import Groups
from texsim_features.perceptual.ranker import embed, joined, shipped_model
from texsim_features.picture import Picture
from texsim_numerics.vectors import Floats


def _statistics(picture: Picture) -> Groups:
    from texsim_features.perceptual.statistics import classical_statistics  # loads numba and SciPy

    return classical_statistics(picture)


def _describe(picture: Picture, model: Model) -> Floats:
    return embed(model, joined(_statistics(picture)))


PERCEPTUAL = FeatureSet(
    summary="Fast texture statistics, mapped by a model fitted to people's judgements",
    source="This project; the model is fitted to Pertex (Clarke et al. 2011)",
    metric="euclidean",
    describe=_describe,
    per_level=False,
    side=SIDE,
    headroom=4 / 3,  # its tiles make up for the blur, so a 4K texture is read at an eighth
    learning=Learning(shipped=partial(shipped_model, "perceptual"), sample=_statistics),
)
