import httpx
import pytest
from playwright.sync_api import expect

from tests.console.browser import CHROMIUM, chromium
from tests.console.sites import READ_KEY, WRITE_KEY, console_server, stock
from texsim_client import Client

PATIENCE = 120_000  # milliseconds: the first use of a feature compiles its kernels


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with console_server(tmp_path_factory.mktemp("open")) as running:
        yield running


@pytest.fixture(scope="package")
def locked(tmp_path_factory):
    """A server with keys, and the collection `default`."""
    folder = tmp_path_factory.mktemp("locked")
    with (
        console_server(folder, write_keys=[WRITE_KEY], read_keys=[READ_KEY]) as running,
        Client(running.address, api_key=WRITE_KEY) as client,
    ):
        stock(client, 6)
        yield running


@pytest.fixture
def api(server, client):
    """The JSON API of the collection of `client`."""
    url = f"{server.console_url}/api/collections/{client.collection}"
    with httpx.Client(base_url=url, verify=False, trust_env=False, timeout=300) as http:
        yield http


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=PATIENCE)
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    yield from watched(browser.new_page(viewport={"width": 1200, "height": 800}))


@pytest.fixture
def phone(browser):
    screen = {"width": 360, "height": 740}
    yield from watched(browser.new_page(viewport=screen, has_touch=True, is_mobile=True))


def watched(page):
    """Fails the test on a script error or a breach of the content security policy."""
    page.set_default_timeout(PATIENCE)
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    yield page
    page.close()
    assert not faults
