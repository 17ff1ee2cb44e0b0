import runpy

import numba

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
