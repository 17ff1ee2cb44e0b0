"""A feature: a set, its parameters and its model, ready to run."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from texsim_features import registry
from texsim_features.decoding import READING_VERSION, ImageSource
from texsim_features.definition import FeatureError, FeatureSet, Learning, Model, Parameter, Value
from texsim_features.picture import DEFAULT_SIZE, LEVELS, Picture, Region
from texsim_numerics.vectors import Metric, Vector, join

LEVEL = Parameter("multi", "one pyramid level, 0 the finest", choices=("multi", *range(LEVELS)))
# The array in which a trained model records its feature's version. One without it is of version 1.
TRAINED_AT = "feature version"


class StaleModel(FeatureError):
    """A trained model reads another version of its feature, and would give meaningless vectors."""


@dataclass(frozen=True, eq=False)
class Feature:
    """Build one with `Feature.parse("sdocs:angles=18,segment=7")`."""

    name: str
    chosen: Mapping[str, Value]  # the parameters that differ from their defaults
    fitted: Model | None = None  # replaces the shipped model

    @classmethod
    def parse(cls, spec: str) -> "Feature":
        name, _, settings = (part.strip() for part in spec.lower().partition(":"))
        parameters = parameters_of(registry.find(name))
        chosen = {}
        for setting in filter(str.strip, settings.split(",")):
            key, _, text = (part.strip() for part in setting.partition("="))
            if key not in parameters:
                known = ", ".join(parameters) or "none"
                raise FeatureError(f"{name} has no parameter {key!r}; it has: {known}")
            if key in chosen:
                raise FeatureError(f"{name}: {key} is given twice")
            try:
                chosen[key] = parameters[key].parse(text)
            except ValueError:
                allowed = parameters[key].allowed
                raise FeatureError(f"{name}: {key} cannot be {text!r}; use {allowed}") from None
        return cls(name, {k: v for k, v in sorted(chosen.items()) if v != parameters[k].default})

    @property
    def definition(self) -> FeatureSet:
        return registry.find(self.name)

    @property
    def metric(self) -> Metric:
        return self.definition.metric

    @property
    def spec(self) -> str:
        """The shortest text that `parse` reads back as this feature."""
        settings = ",".join(f"{key}={value}" for key, value in self.chosen.items())
        return f"{self.name}:{settings}" if settings else self.name

    @cached_property
    def arguments(self) -> dict[str, Value]:
        """The set's own parameters, defaults included."""
        declared = self.definition.parameters
        return {key: self.chosen.get(key, declared[key].default) for key in declared}

    @cached_property
    def model(self) -> Model | None:
        learning = self.definition.learning
        if learning is None or self.fitted is not None:
            return self.fitted
        return learning.shipped(**self.arguments)

    @cached_property
    def identity(self) -> str:
        """A digest of all that decides the vector. Compare vectors only when theirs are equal."""
        return self._digest(self.definition.version, READING_VERSION)

    @cached_property
    def meaning(self) -> str:
        """A digest of what the vector's numbers stand for: a change to decoding leaves it alone."""
        return self._digest(self.definition.version)

    def _digest(self, *versions: int) -> str:
        settings = sorted({**self.arguments, **self.chosen}.items())
        digest = hashlib.sha256(repr((self.name, versions, settings)).encode())
        for name, array in sorted((self.model or {}).items()):
            if name != TRAINED_AT:
                digest.update(name.encode() + np.ascontiguousarray(array).tobytes())
        return digest.hexdigest()[:16]

    def with_model(self, model: Model) -> "Feature":
        """This feature with a model that has just been fitted. Store its `fitted`."""
        return replace(self, fitted={**model, TRAINED_AT: np.array(self.definition.version)})

    def with_stored_model(self, model: Model) -> "Feature":
        """This feature with an earlier `fitted`. Raises `StaleModel` if it has changed since."""
        trained_at = int(model.get(TRAINED_AT, 1))
        if trained_at != self.definition.version:
            raise StaleModel(
                f"the model was trained for version {trained_at} of {self.name}, "
                f"which is at version {self.definition.version}: train it again"
            )
        return self.with_model(model)

    def extract(self, picture: Picture) -> Vector:
        definition = self.definition
        model = () if self.model is None else (self.model,)
        if not definition.per_level:
            return join([definition.describe(picture, *model, **self.arguments)])
        indexes = [int(self.chosen["level"])] if "level" in self.chosen else range(LEVELS)
        levels = map(picture.level, indexes)
        return join([definition.describe(level, *model, **self.arguments) for level in levels])

    def sample(self, picture: Picture) -> Any:
        """What fitting this feature's model needs from one image."""
        return self._learning().sample(picture, **self.arguments)

    def fit(self, samples: Sequence[Any]) -> "Feature":
        """This feature with a dictionary fitted to `samples`."""
        fit = self._learning().fit
        if fit is None:
            raise FeatureError(f"{self.name} is fitted to judgements: name a ground truth")
        return self.with_model(fit(samples, **self.arguments))

    def _learning(self) -> Learning:
        if self.definition.learning is None:
            raise FeatureError(f"{self.name} has no model, so there is nothing to train")
        return self.definition.learning


def parameters_of(definition: FeatureSet) -> dict[str, Parameter]:
    """Every parameter that a spec may set."""
    return {**definition.parameters, **({"level": LEVEL} if definition.per_level else {})}


def picture_for(
    features: Sequence[Feature], image: ImageSource, size: int, region: Region | None = None
) -> Picture:
    """Decoded once for all these features, and no larger than they need."""
    definitions = [feature.definition for feature in features]
    side = max(((each.side or size) * each.headroom for each in definitions), default=size)
    return Picture.open(image, size, region, round(side))


def extract(image: ImageSource, feature: str = "perceptual", size: int = DEFAULT_SIZE) -> Vector:
    """The vector of an image, given as a path, encoded bytes or an array.

    The image is first scaled so that its shorter side is `size`.

    >>> import skimage.data
    >>> extract(skimage.data.brick(), "lbp-basic").shape
    (1280,)
    """
    parsed = Feature.parse(feature)
    return parsed.extract(picture_for([parsed], image, size))
