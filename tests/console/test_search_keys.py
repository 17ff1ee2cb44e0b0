import re
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import grpc
import pytest
from playwright.sync_api import expect
from pydantic import ValidationError

from tests.console.sites import WRITE_KEY, bearer, console_server, image, stock, upload
from tests.console.test_guards import started, wait_for
from texsim.wire import METHODS
from texsim_client import Client, InvalidArgument, PermissionDenied, ResourceExhausted, TexsimError
from texsim_server.settings import Settings

ANYWHERE, CONFINED = "a-key-that-only-searches", "a-key-for-the-shop-alone"
SHOP = "/api/collections/shop"
MANUAL = Path(__file__).parents[2] / "docs" / "web-page.md"


@contextmanager
def web_site(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://localhost:{site.server_port}"
        site.shutdown()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A server with the collections shop and private, and the manual's page on `origin`."""
    pages = tmp_path_factory.mktemp("pages")
    keys = {"write_keys": [WRITE_KEY], "search_keys": f"{ANYWHERE}, {CONFINED}:shop:outlet"}
    with (
        web_site(pages) as origin,
        console_server(
            tmp_path_factory.mktemp("shop"), allow_origins=f"{origin}/", search_rate=1000, **keys
        ) as server,
    ):
        for name in ("shop", "private"):
            with Client(server.address, collection=name, api_key=WRITE_KEY) as client:
                stock(client, 10)
        html = re.search(r"```html\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
        html = html.replace("https://textures.example:8080", server.console_url)
        (pages / "index.html").write_text(html.replace("YOUR-SEARCH-KEY", CONFINED))
        server.origin, server.pages = origin, pages
        yield server


def test_a_search_key_makes_two_calls_and_no_other(shop):
    def is_denied(path):
        call = channel.stream_stream(path)(iter([b""]), metadata=metadata)
        return call.code() == grpc.StatusCode.PERMISSION_DENIED if call.exception() else False

    metadata = [("authorization", f"Bearer {ANYWHERE}")]
    with grpc.insecure_channel(shop.address) as channel:
        calls = [method for method in METHODS.values() if not method.for_participants]
        assert {call.name for call in calls if not is_denied(call.path)} == {
            "Search",
            "GetThumbnail",
        }
        assert is_denied("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
    for path in ("/metrics", "/api/openapi.json", f"{SHOP}/original?id=t00", f"{SHOP}/textures"):
        assert shop.http.get(path, headers=bearer(ANYWHERE)).status_code == 403


def test_a_confined_key_cannot_tell_which_other_collections_exist(shop):
    with Client(shop.address, collection="shop", api_key=CONFINED) as client:
        assert len(client.search(id="t00").hits) == 9
        assert client.get_thumbnail("t00").startswith(b"\xff\xd8")
        client.collection = "private"
        for call in (lambda: client.search(id="t00"), lambda: client.get_thumbnail("t00")):
            with pytest.raises(PermissionDenied):
                call()
    existing, absent = (
        shop.http.get(f"/api/collections/{name}/search?id=t00", headers=bearer(CONFINED))
        for name in ("private", "absent")
    )
    assert (existing.status_code, existing.text) == (403, absent.text)


@pytest.mark.parametrize(
    ("collection", "asked"), [("outlet", {}), ("shop", {"feature": "mrsar"}), ("shop", {"id": "x"})]
)
def test_errors_name_nothing_else_that_the_server_holds(shop, collection, asked):
    with (
        Client(shop.address, collection=collection, api_key=CONFINED) as client,
        pytest.raises(TexsimError) as raised,
    ):
        client.search(**{"id": "t00", **asked})
    assert not re.search("private|lbp-basic|t01", str(raised.value))


def test_a_search_key_sends_no_huge_image(shop):
    with (
        Client(shop.address, collection="shop", api_key=CONFINED) as client,
        pytest.raises(InvalidArgument, match="32 MiB"),
    ):
        client.search(bytes(33 * 2**20))


def test_only_a_search_key_may_be_in_a_url(shop):
    url = f"{SHOP}/thumbnail?id=t00&api_key="
    assert [shop.http.get(url + key).status_code for key in (CONFINED, WRITE_KEY)] == [200, 403]


def test_each_key_has_one_rate_on_both_transports(tmp_path):
    keys = {"write_keys": [WRITE_KEY], "search_keys": [ANYWHERE, CONFINED]}
    with (
        console_server(tmp_path, search_rate=0.001, **keys) as server,
        Client(server.address, collection="shop", api_key=WRITE_KEY) as owner,
        Client(server.address, collection="shop", api_key=ANYWHERE, retry_for=0) as visitor,
    ):
        stock(owner, 2)

        def status(key):
            return server.http.get(f"{SHOP}/search?id=t00", headers=bearer(key)).status_code

        visitor.search(id="t00")
        with pytest.raises(ResourceExhausted):
            visitor.search(id="t00")
        assert [status(key) for key in (ANYWHERE, CONFINED, WRITE_KEY)] == [429, 200, 200]
        assert visitor.get_thumbnail("t00")


def test_visitors_leave_places_for_the_owner(tmp_path):
    with console_server(
        tmp_path, max_calls=2, write_keys=[WRITE_KEY], search_keys=[ANYWHERE]
    ) as server:
        search = f"{SHOP}/search?api_key={ANYWHERE}"
        with started(server, search, 1000):
            wait_for(lambda: server.service.admission.calls)
            assert server.http.get(search).status_code == 429
            assert server.http.get("/api/collections", headers=bearer(WRITE_KEY)).is_success


def test_with_no_keys_an_allowed_site_can_only_search(tmp_path):
    site = {"Origin": "https://shop.test", "Sec-Fetch-Site": "cross-site"}
    with (
        console_server(tmp_path, allow_origins="HTTPS://Shop.test:443") as server,
        Client(server.address, collection="shop") as client,
    ):
        stock(client, 2)
        found = server.http.get(f"{SHOP}/search?id=t00", headers=site)
        assert found.headers["access-control-allow-origin"] == "https://shop.test"
        assert server.http.get(f"{SHOP}/textures", headers=site).status_code == 403
        assert server.http.delete(SHOP, headers=site).status_code == 403


@pytest.mark.parametrize(
    "settings",
    [
        {"search_keys": "short:a-long-collection-name"},
        {"search_keys": f"{CONFINED}:"},
        {"search_keys": f"{CONFINED}:shop, {CONFINED}"},
        {"search_keys": WRITE_KEY, "write_keys": WRITE_KEY},
        {"allow_origins": "*"},
        {"allow_origins": "shop.test"},
        {"allow_origins": "https://shop.test/page"},
    ],
)
def test_unsafe_or_mistyped_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        Settings(**settings)


def test_the_manuals_page_works_from_an_allowed_site(shop, page):
    def shown():
        page.wait_for_function("[...document.images].every((each) => each.naturalWidth == 256)")
        return [each.get_attribute("alt") for each in page.locator("img").all()]

    page.goto(shop.origin)
    page.get_by_label("Find textures like").set_input_files(upload("photo.png", image(3)))
    expect(page.locator("img")).to_have_count(8)
    assert shown()[0] == "t03"
    page.get_by_role("button", name="t03").click()
    expect(page.get_by_alt_text("t03")).to_have_count(0)
    with Client(shop.address, collection="shop", api_key=CONFINED) as client:
        assert shown() == [hit.id for hit in client.search(id="t03", n=8).hits]


def test_any_other_site_gets_no_hit_and_no_thumbnail(shop, page):
    with web_site(shop.pages) as other:
        page.goto(other)
        page.get_by_label("Find textures like").set_input_files(upload("photo.png", image(3)))
        expect(page.get_by_role("status")).to_contain_text("cannot be reached")
        load = "(src) => Object.assign(new Image(), { src }).decode().then(() => true, () => false)"
        thumbnail = f"{shop.console_url}{SHOP}/thumbnail?id=t00&api_key={CONFINED}"
        assert not page.evaluate(load, thumbnail)
        page.goto(shop.origin)
        assert page.evaluate(load, thumbnail)
