import socket
import ssl
import time
from contextlib import contextmanager
from http.client import HTTPResponse

import httpx
import pytest
import trustme

from tests.console.sites import READ_KEY, WRITE_KEY, bearer, console_server, image, stock
from tests.servers import local_server
from texsim.wire import MAX_IMAGE_BYTES, METHODS
from texsim_client import Client, FailedPrecondition, Participant
from texsim_server.console.calls import MAX_JSON_BYTES

SEARCH = "/api/collections/default/search"


@contextmanager
def started(server, path, length, body=b""):
    """A POST that has announced `length` bytes, and sent only `body`."""
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), 60) as connection:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
        connection.sendall(head.encode() + body)
        yield connection


def answer_on(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response.status, response.read().decode()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_every_route_needs_a_key_and_only_reading_takes_a_read_key(locked):
    paths = locked.http.get("/api/openapi.json", headers=bearer(READ_KEY)).json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path]]
    assert len(routes) > 30
    for method, path in [*routes, ("get", "/metrics"), ("get", "/api/openapi.json")]:
        url = path.format(collection="default", name="x", experiment="x")
        assert locked.http.request(method, url).status_code == 401, path
        if path.startswith("/api/participation/"):
            assert locked.http.request(method, url, headers=bearer(WRITE_KEY)).status_code == 401
            continue
        call = paths.get(path, {}).get(method, {}).get("summary")
        reads = method == "get" or METHODS[call].read_only
        status = locked.http.request(method, url, headers=bearer(READ_KEY)).status_code
        assert (status != 403) == reads, path


def test_a_request_is_refused_before_its_body_arrives(server, locked):
    with started(locked, SEARCH, 1000) as connection:
        assert answer_on(connection)[0] == 401
    with started(server, SEARCH, MAX_IMAGE_BYTES + 1) as connection:
        status, text = answer_on(connection)
    assert status == 400
    assert "512 MiB" in text


def test_a_body_of_no_stated_length_is_bounded_too(server):
    chunks = (b" " * 2**20 for _ in range(MAX_JSON_BYTES // 2**20 + 1))
    assert "over the limit" in server.http.post("/api/collections", content=chunks).text


def test_overload_is_refused_and_a_client_that_leaves_frees_its_place(tmp_path):
    with (
        console_server(tmp_path, max_calls=1, workers=1) as server,
        Client(server.address) as client,
    ):
        stock(client, 0)

        def status():
            return server.http.get("/api/collections").status_code

        def cancelled():
            labels = {"method": "Search", "code": "CANCELLED"}
            return server.service.metrics.registry.get_sample_value("texsim_calls_total", labels)

        # With the only core taken, the search waits until it is no longer wanted.
        with server.service.collections.get("default").cpu_slot():
            with started(server, SEARCH, len(image(0)), image(0)):
                wait_for(lambda: server.service.admission.calls)
                assert status() == 429
                assert server.http.get("/metrics").status_code == 200
            wait_for(cancelled)
        assert status() == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost", 200),
        ("LOCALHOST:9", 200),
        ("[::1]", 200),
        ("[::1]:8080", 200),
        ("rebound.test:8080", 403),
        ("localhost.rebound.test", 403),
        ("127.0.0.1.rebound.test", 403),
    ],
)
def test_without_keys_only_loopback_names_are_answered(server, host, status):
    for path in ("/metrics", "/api/collections", "/api/openapi.json"):
        assert server.http.get(path, headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Forwarded-For": "127.0.0.1, 192.0.2.1"},
        {"X-Forwarded-Host": "study.test"},
        {"X-Real-IP": "192.0.2.1"},
        {"Forwarded": "for=192.0.2.1"},
        {"Via": "1.1 proxy"},
        {"Sec-Fetch-Site": "same-origin", "Referer": "https://study.test/texsim/"},
    ],
)
def test_without_keys_a_proxys_visitors_get_only_the_page(server, headers):
    assert server.http.get("/", headers=headers).status_code == 200
    assert server.http.get("/api/collections", headers=headers).status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        pytest.param("Connection: close\r\n", 403, id="nginx with nothing but proxy_pass"),
        pytest.param("Connection: close\r\nX-Forwarded-For: 127.0.0.1\r\n", 200, id="local nginx"),
        pytest.param("", 200, id="an old local program"),
    ],
)
def test_without_keys_nginx_must_name_its_caller(server, headers, status):
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), 60) as connection:
        head = f"GET /api/collections HTTP/1.0\r\nHost: 127.0.0.1\r\n{headers}\r\n"
        connection.sendall(head.encode())
        assert answer_on(connection)[0] == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "study.test"},
        {"X-Forwarded-Host": "study.test"},
        {"Sec-Fetch-Site": "same-origin", "Referer": "https://study.test/texsim/"},
    ],
)
def test_without_keys_a_link_works_only_through_a_proxy_that_names_callers(server, client, headers):
    stock(client, 4).create_experiment("e", "pair-of-pairs", trial_count=2)
    with Participant(server.address, api_key=client.invite("e")) as ann:
        ann.join("Ann")
    headers = {**headers, **bearer(client.invite("e", "Ann"))}
    refusal = server.http.get("/api/participation/sitting", headers=headers)
    assert refusal.status_code == 403
    assert "X-Forwarded-For" in refusal.text
    headers["X-Forwarded-For"] = "192.0.2.1"
    assert server.http.get("/api/participation/sitting", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://textures.test"}, 200),
        ({"Origin": "https://proxy.test", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://proxy.test", "X-Forwarded-Host": "proxy.test"}, 200),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://textures.test:81"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403),
    ],
)
def test_with_keys_any_name_and_a_proxy_work_but_no_other_site(locked, headers, status):
    headers = {"Host": "textures.test", **bearer(WRITE_KEY), **headers}
    assert locked.http.post(SEARCH, content=image(0), headers=headers).status_code == status


def test_another_site_may_link_to_the_page_but_not_frame_it(server):
    foreign = {"Sec-Fetch-Site": "cross-site"}
    page = server.http.get("/", headers={**foreign, "Sec-Fetch-Dest": "document"})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert page.headers["cross-origin-resource-policy"] == "same-origin"
    assert server.http.get("/", headers={**foreign, "Sec-Fetch-Dest": "iframe"}).status_code == 403


def test_a_port_in_use_is_named(server, tmp_path):
    address = server.console_url.removeprefix("http://")
    with pytest.raises(FailedPrecondition, match=f"{address}: is the port in use"):
        local_server(tmp_path, http=address)


def test_mutual_tls_admits_only_a_client_with_a_certificate(tmp_path):
    authority = trustme.CA()
    own = authority.issue_cert("127.0.0.1")
    pems = {
        "tls_cert": own.cert_chain_pems[0],
        "tls_key": own.private_key_pem,
        "tls_client_ca": authority.cert_pem,
    }
    for name, pem in pems.items():
        pem.write_to_path(tmp_path / name)
    anonymous, known = (ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) for _ in range(2))
    authority.configure_trust(anonymous)
    authority.configure_trust(known)
    authority.issue_cert("client.test").configure_cert(known)

    with console_server(tmp_path / "data", **{name: tmp_path / name for name in pems}) as server:
        assert server.console_url.startswith("https://")
        assert httpx.get(server.console_url, verify=known, trust_env=False).status_code == 200
        with pytest.raises(httpx.TransportError):
            httpx.get(server.console_url, verify=anonymous, trust_env=False)
