"""The ranker of `perceptual`, reading a pretrained network as well as the classical statistics."""

from functools import partial

from texsim_features.definition import FeatureSet, Learning, Model
from texsim_features.perceptual import backbone
from texsim_features.perceptual.groups import Groups, Named
from texsim_features.perceptual.ranker import embed, joined, shipped_model
from texsim_features.perceptual.statistics import classical_statistics, over_tiles
from texsim_features.picture import Picture
from texsim_numerics.vectors import Floats

SIDES = (224, 448)


def deep_statistics(picture: Picture) -> Groups:
    groups = dict(classical_statistics(picture))
    for side in SIDES:
        groups |= over_tiles(picture, side, partial(_blocks, backbone.backbone_name()))
    return groups


def _blocks(name: str, z: Floats) -> Named:
    for number, block in enumerate(backbone.pooled_blocks(name, z)):
        yield f"backbone at {len(z)} pixels, stage {number}", block


def _describe(picture: Picture, model: Model) -> Floats:
    backbone.check(model)
    return embed(model, joined(deep_statistics(picture)))


PERCEPTUAL_DEEP = FeatureSet(
    summary="DINOv2 and texture statistics, mapped by a model fitted to people's judgements",
    source="This project, over DINOv2 (Oquab et al. 2023); fitted to Pertex (Clarke et al. 2011)",
    metric="euclidean",
    describe=_describe,
    per_level=False,
    side=max(SIDES),
    learning=Learning(shipped=partial(shipped_model, "perceptual-deep"), sample=deep_statistics),
)
