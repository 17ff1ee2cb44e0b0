"""A ranker is one feature or a weighted mix. Its one spelling is `perceptual@3 colour@1`."""

import math
import re
from collections.abc import Iterable, Mapping

from texsim.errors import InvalidArgument

RankerLike = str | Iterable[str] | Mapping[str, float]


def parse_ranker(ranker: RankerLike) -> dict[str, float]:
    """Each feature's weight. The names in a list or a mapping may be mixes themselves.

    >>> parse_ranker("perceptual@3 sdocs:angles=18, segment=7")
    {'perceptual': 3.0, 'sdocs:angles=18,segment=7': 1.0}
    """
    if isinstance(ranker, str):
        ranker = [ranker]
    given = ranker if isinstance(ranker, Mapping) else dict.fromkeys(ranker, 1.0)
    weights: dict[str, float] = {}
    for text, factor in given.items():
        for term in re.sub(r" ?([:,=@]) ?", r"\1", " ".join(text.split())).split():
            name, has_weight, weight = term.partition("@")
            if not name:
                raise InvalidArgument(f"{term[:80]!r} names no feature: write as in colour@2")
            own = _weight(weight) if has_weight else 1.0
            weights[name] = weights.get(name, 0.0) + _weight(factor) * own
    if weights and not 0 < sum(weights.values()) < math.inf:
        raise InvalidArgument("weights must be finite, none negative and not all zero")
    return weights


def _weight(given: str | float) -> float:
    try:
        weight = float(given)
    except (TypeError, ValueError):
        raise InvalidArgument(f"a weight is a number, as in colour@0.5, not {given!r}") from None
    if not 0 <= weight < math.inf:
        raise InvalidArgument("weights must be finite, none negative and not all zero")
    return weight


def ranker_text(ranker: RankerLike) -> str:
    """The heaviest feature comes first, and one that stands alone has no weight.

    >>> ranker_text({"colour": 1, "perceptual": 3})
    'perceptual@3 colour@1'
    """
    weights = {name: weight for name, weight in parse_ranker(ranker).items() if weight}
    if len(weights) == 1:
        return next(iter(weights))
    names = sorted(weights, key=lambda name: (-weights[name], name))
    return " ".join(f"{name}@{weights[name]:.12g}" for name in names)
