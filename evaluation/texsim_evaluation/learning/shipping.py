"""From the Pertex folder to a model file."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.judgements import Integers, Judgements
from texsim_evaluation.learning.building import build_ranker, with_record
from texsim_evaluation.reading import read_judgements
from texsim_features import Feature, Model
from texsim_features.perceptual import backbone
from texsim_numerics.vectors import Floats


def read_pertex(folder: Path) -> tuple[list[Path], Judgements]:
    """The images, in the order of the judgements."""
    images = {path.stem: path for path in (folder / "images").glob("*.png")}
    matrix = folder / "similarity.csv"
    judgements = read_judgements(matrix.read_bytes(), matrix.name).matched_to(images)
    return [images[name] for name in judgements.ids], judgements


def save_ranker(
    feature: Feature,
    views: Floats,
    turns: Floats,
    groups: Integers,
    judgements: Judgements,
    path: Path,
) -> None:
    model = build_ranker(feature.name, views, groups, judgements)
    model = with_record(model, views, turns, judgements)
    arrays = halved(model)
    if feature.name == "perceptual-deep":
        arrays["backbone"] = backbone.fingerprint(backbone.backbone_name())
    np.savez_compressed(path, allow_pickle=False, **arrays)


def halved(model: Model) -> dict[str, NDArray[Any]]:
    """With its matrices at half precision."""
    return {name: a.astype(np.float16) if a.ndim > 1 else a for name, a in model.items()}
