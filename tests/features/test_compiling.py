import importlib
import os
import runpy
import subprocess
import sys

import numba
import pytest

SOURCE = """
from texsim_numerics.compiling import kernel

@kernel
def double(x):
    return 2 * x
"""


def test_kernels_run_where_no_cache_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "module.py").write_text(SOURCE)
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file, because permissions do not stop root
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(blocked))
    for variable in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(variable, str(blocked))
    double = runpy.run_path(str(tmp_path / "module.py"))["double"]
    assert double(21) == 42
    assert double.stats.cache_path is None


CALLED = """
import numpy as np
from texsim_numerics.compiling import inlined, kernel

OFFSET = 100
TABLE = np.array([1000, 2000])

@inlined
def step(x):
    return x + 1

@kernel
def scaled(x):
    return 2 * step(x)

@kernel
def unrelated(x):
    return x - 7
"""
CALLER = """
import called
from called import OFFSET, scaled
from texsim_numerics.compiling import kernel

@kernel
def total(x):
    return scaled(x) + OFFSET + called.TABLE[0]
"""


@pytest.fixture
def run_afresh(tmp_path, monkeypatch):
    """Imports both modules anew, and gives the result and whether it came from the cache."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "caller.py").write_text(CALLER)

    def run(called):
        (tmp_path / "called.py").write_text(called)
        importlib.invalidate_caches()
        total = importlib.import_module("caller").total
        result = total(1)
        del sys.modules["caller"], sys.modules["called"]
        return result, bool(total.stats.cache_hits)

    return run


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("2 * step", "3 * step", 1106),
        ("x + 1", "x + 2", 1106),
        ("OFFSET = 100", "OFFSET = 200", 1204),
        ("[1000,", "[3000,", 3104),
        ("@kernel\ndef scaled", "@inlined\ndef scaled", 1104),
    ],
)
def test_a_kernel_is_compiled_again_when_what_it_uses_changes(run_afresh, old, new, expected):
    assert run_afresh(CALLED) == (1104, False)
    assert run_afresh(CALLED.replace(old, new)) == (expected, False)


def test_a_kernel_is_kept_when_other_code_changes(run_afresh):
    run_afresh(CALLED)
    assert run_afresh("# A new line\n" + CALLED.replace("x - 7", "x - 8")) == (1104, True)


def test_another_process_finds_the_cached_kernels():
    script = (
        "import numpy as np; from texsim_features.codes.basic import count_codes as kernel;"
        "kernel(np.ones((9, 9), np.float32)); print(len(kernel.stats.cache_misses))"
    )
    for seed in "1", "2":
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        misses = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert int(misses) == 0
