"""Feature sets by name.

Each family lists its sets in `MODULES`, as {name: module}. The module holds the set in a constant
named after it: `lbp-basic` is `LBP_BASIC`.
"""

import difflib
from importlib import import_module

from texsim_features import (
    autoregressive,
    codes,
    contours,
    filters,
    gradients,
    look,
    matrices,
    perceptual,
    structure,
    textons,
)
from texsim_features.definition import FeatureError, FeatureSet

_FAMILIES = (
    look,
    perceptual,
    textons,
    contours,
    autoregressive,
    codes,
    gradients,
    filters,
    matrices,
    structure,
)
_MODULES = {
    name: f"{family.__name__}.{module}"
    for family in _FAMILIES
    for name, module in family.MODULES.items()
}


def names() -> list[str]:
    """Every feature set's name, family by family."""
    return list(_MODULES)


def find(name: str) -> FeatureSet:
    if name not in _MODULES:
        close = difflib.get_close_matches(name, _MODULES, n=1)
        hint = f"did you mean {close[0]!r}? " if close else ""
        raise FeatureError(f"unknown feature {name!r}: {hint}`texsim features` lists them all")
    module = import_module(_MODULES[name])
    feature_set: FeatureSet = getattr(module, name.upper().replace("-", "_"))
    return feature_set
