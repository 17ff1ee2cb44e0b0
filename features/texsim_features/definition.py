"""What a feature set declares about itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from texsim_numerics.vectors import Metric, SparseVector

# A texton dictionary or a learned ranker: plain arrays, so that loading one runs no code.
Model = Mapping[str, NDArray[Any]]
Value = int | float | str


class FeatureError(ValueError):
    """A feature is unknown, wrongly parameterised, or needs a package that is not installed."""


@dataclass(frozen=True)
class Parameter:
    """A setting, limited to `choices` or to the closed range `bounds`."""

    default: Value
    meaning: str
    bounds: tuple[float, float] | None = None
    choices: Sequence[Value] = ()

    @property
    def allowed(self) -> str:
        if self.bounds:
            return f"{self.bounds[0]:g} to {self.bounds[1]:g}"
        return ", ".join(map(str, self.choices))

    def parse(self, text: str) -> Value:
        """The value that `text` names. Raises ValueError if it is not allowed."""
        if not self.bounds:
            return self.choices[[str(choice) for choice in self.choices].index(text)]
        value = int(text) if isinstance(self.default, int) else float(text)
        if not self.bounds[0] <= value <= self.bounds[1]:
            raise ValueError(text)
        return value


@dataclass(frozen=True, kw_only=True)
class Learning:
    """How a feature set gets its model. Each function also takes the parameters by keyword.

    shipped(): the model that comes with the package.
    sample(picture): what fitting needs from one image.
    fit(samples): a dictionary from a list of those. None for a ranker, which
        `texsim_evaluation` fits because it needs judgements too.
    """

    shipped: Callable[..., Model]
    sample: Callable[..., Any]
    fit: Callable[..., Model] | None = None


@dataclass(frozen=True, kw_only=True)
class FeatureSet:
    """A way to turn an image into a vector.

    `describe` takes one pyramid `Level`, or the whole `Picture` when `per_level` is false; then
    the model, if the set has `learning`; then the parameters by keyword. Raise `version` whenever
    its output changes, and servers will extract again.
    """

    summary: str
    source: str
    metric: Metric
    describe: Callable[..., NDArray[Any] | SparseVector]
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    per_level: bool = True
    side: int | None = None  # that it scales the picture to, if that is not the working size
    # Scaling twice blurs more than scaling once, so a reduced JPEG stays this far above `side`.
    headroom: float = 1.9
    learning: Learning | None = None
    version: int = 1
    departures: str = ""  # where this differs from its source, for the catalogue
