"""Extract each pyramid level once, then score the five levels and their union."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim.errors import InvalidArgument
from texsim_evaluation import query_scores, trial_agreement
from texsim_evaluation.distances import distance_matrix
from texsim_evaluation.measures.trials import derive_trials
from texsim_evaluation.reproduction import published
from texsim_evaluation.reproduction.cache import VectorCache
from texsim_evaluation.reproduction.dataset import Dataset
from texsim_features import Feature, ImageError, Vector, registry
from texsim_features.picture import LEVELS

DEPTHS = (10, 20, 40, 60)
RANK_MEASURES = tuple(f"{measure}@{depth}" for measure in "gm" for depth in DEPTHS)
MEASURES = (*RANK_MEASURES, "agreement")

# Called with the stage's name, the steps done and the steps in all.
Progress = Callable[[str, int, int], None]
# Gives the vectors of these features for each image file, in order, at the default working size.
Extract = Callable[[Sequence[Feature], Iterable[bytes]], Iterator[Sequence[Vector]]]


@dataclass(frozen=True)
class Result:
    """Scores by measure, from 0 to 1. One that is undefined or unpublished is left out."""

    feature: str
    resolution: str
    measured: dict[str, float]
    published: dict[str, float]


def choose_features(specs: Sequence[str]) -> list[Feature]:
    """The named features, or else every set that describes pyramid levels."""
    specs = specs or [name for name in registry.names() if registry.find(name).per_level]
    features = {feature.spec: feature for feature in map(Feature.parse, specs)}
    for spec, feature in features.items():
        if not feature.definition.per_level:
            raise InvalidArgument(f"{spec} has no pyramid levels: score it with `texsim evaluate`")
        if "level" in feature.chosen:
            raise InvalidArgument(f"every level is scored: leave `level` out of {spec}")
    return list(features.values())


def reproduce(
    dataset: Dataset,
    features: Sequence[Feature],
    cache: VectorCache,
    extract: Extract,
    progress: Progress,
) -> list[Result]:
    """Six results for each feature. Only the vectors that the cache lacks are extracted."""
    pyramids = [_by_level(feature) for feature in features]
    wanted = [level for pyramid in pyramids for level in pyramid]
    _extract_missing(dataset, wanted, cache, extract, progress)

    similarity = dataset.judgements.similarity
    trials = derive_trials(similarity)
    is_pertex = len(similarity) == published.TEXTURES
    results = []
    for done, (feature, pyramid) in enumerate(zip(features, pyramids, strict=True)):
        progress("Scoring", done, len(features))
        matrices = _distances_by_resolution(dataset, pyramid, cache)
        for resolution, distances in zip(published.RESOLUTIONS, matrices, strict=True):
            figures = published.figures(feature.spec, resolution) if is_pertex else {}
            measured = _mean_scores(distances, similarity, trials)
            results.append(Result(feature.spec, resolution, measured, figures))
    progress("Scoring", len(features), len(features))
    return results


def _by_level(feature: Feature) -> list[Feature]:
    return [replace(feature, chosen={**feature.chosen, "level": index}) for index in range(LEVELS)]


def _extract_missing(
    dataset: Dataset,
    features: Sequence[Feature],
    cache: VectorCache,
    extract: Extract,
    progress: Progress,
) -> None:
    lacking = defaultdict(list)
    for path, digest in zip(dataset.images, dataset.digests, strict=True):
        lacking[cache.missing(digest, features)].append((path, digest))
    done = len(lacking.pop((), []))
    progress("Extracting", done, len(dataset.images))
    for missing, images in lacking.items():
        extracted = extract(missing, (path.read_bytes() for path, _ in images))
        for path, digest in images:
            try:
                cache.put(digest, missing, next(extracted))
            except ImageError as error:
                raise InvalidArgument(f"{path}: {error}") from error
            done += 1
            progress("Extracting", done, len(dataset.images))


def _distances_by_resolution(
    dataset: Dataset, pyramid: Sequence[Feature], cache: VectorCache
) -> Iterator[NDArray[Any]]:
    """Each level's matrix, then that of the levels joined: the squares or chi-squares add up."""
    metric, count = pyramid[0].metric, len(dataset.digests)
    power = 2 if metric == "euclidean" else 1
    total = np.zeros((count, count))
    for level in pyramid:
        distances = distance_matrix([cache.get(image, level) for image in dataset.digests], metric)
        total += distances**power
        yield distances
    yield total ** (1 / power)


def _mean_scores(
    distances: NDArray[Any], similarity: NDArray[Any], trials: NDArray[Any]
) -> dict[str, float]:
    scores = query_scores(distances, similarity, RANK_MEASURES)
    scores["agreement"] = trial_agreement(distances, trials)
    defined = {name: values for name, values in scores.items() if not np.isnan(values).all()}
    return {name: float(np.nanmean(values)) for name, values in defined.items()}
