"""The examples in the packages' docstrings."""

import doctest
import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULES = sorted(
    ".".join(path.with_suffix("").parts[len(ROOT.parts) + 1 :]).removesuffix(".__init__")
    for path in ROOT.glob("*/texsim*/**/*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_give_what_they_show(name):
    results = doctest.testmod(importlib.import_module(name))
    assert results.attempted
    assert not results.failed
