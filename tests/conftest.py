import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def research_data():
    """The folder that holds pertex/, kth-tips/ and ptd/."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("TEXSIM_TEST_DATA", default))
    if not (folder / "pertex").is_dir():
        pytest.skip(f"no research data in {folder}: set TEXSIM_TEST_DATA")
    return folder


def pytest_sessionfinish(session):
    """In CI everything is installed, so a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
