import os
import secrets
import signal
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


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    from tests.servers import local_server  # the libraries' tests do not need the server loaded

    with local_server(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture
def client(server):
    """A client of a collection that does not exist yet."""
    from texsim_client import Client

    with Client(server.address, collection=f"c{secrets.token_hex(4)}") as connected:
        yield connected


def pytest_configure():
    # A background job ignores Ctrl-C, and so would the commands that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The developer's own settings must not point a test at their server or their data.
    for name in [name for name in os.environ if name.startswith("TEXSIM_")]:
        if not name.startswith("TEXSIM_TEST_"):
            del os.environ[name]


def pytest_sessionfinish(session):
    """In CI everything is installed, so a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
