import subprocess

import grpc
import pytest
import trustme
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from prometheus_client import generate_latest

from tests.servers import local_server, pattern, server_process
from texsim import wire
from texsim_cli.target import server_settings
from texsim_client import (
    Client,
    FailedPrecondition,
    InvalidArgument,
    PermissionDenied,
    Unauthenticated,
    Unavailable,
)
from texsim_server.settings import Settings

WRITER, SECOND, READER = "writer-0123456789", "second-0123456789", "reader-0123456789"
# Stated here, and not derived from the .proto files, so that a slip in those is caught.
READING = (
    "Get",
    "List",
    "Batch",
    "Search",
    "Compare",
    "Extract",
    "Backup",
    "Analyse",
    "Export",
    "Count",
    "Find",
)


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    with local_server(folder, write_keys=f"{WRITER}, {SECOND}", read_keys=READER) as server:
        yield server


@pytest.fixture(scope="module")
def channel(guarded):
    with grpc.insecure_channel(guarded.address) as channel:
        yield channel


def code_of(channel, path, authorization):
    metadata = [("authorization", authorization)] if authorization else None
    call = channel.stream_stream(path)(iter([b""]), metadata=metadata)
    try:
        list(call)
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


@pytest.mark.parametrize("name", wire.METHODS)
def test_every_call_needs_a_key_and_a_change_needs_a_write_key(channel, name):
    path, refusals = wire.METHODS[name].path, ("UNAUTHENTICATED", "PERMISSION_DENIED")
    for wrong in ("", "Bearer", WRITER, f"Basic {WRITER}", f"Bearer {WRITER[:-1]}"):
        assert code_of(channel, path, wrong) == "UNAUTHENTICATED"
    allowed = code_of(channel, path, f"Bearer {WRITER}")
    if ".Participation/" in path:  # only its tokens open it
        assert allowed == "UNAUTHENTICATED"
        return
    assert allowed not in (*refusals, "INTERNAL", "UNKNOWN")
    assert code_of(channel, path, f"bearer {SECOND}") == allowed
    as_reader = allowed if name.startswith(READING) else "PERMISSION_DENIED"
    assert code_of(channel, path, f"Bearer {READER}") == as_reader


def test_only_health_is_open(channel):
    assert code_of(channel, "/grpc.health.v1.Health/Check", "") == "OK"
    assert code_of(channel, "/texsim.v1.Textures/Absent", "") == "UNAUTHENTICATED"
    with pytest.raises(grpc.RpcError) as refusal:
        ProtoReflectionDescriptorDatabase(channel).get_services()
    assert refusal.value.code().name == "UNAUTHENTICATED"
    reflection = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
    assert code_of(channel, reflection, f"Bearer {READER}") == "OK"


def test_the_client_names_the_refusal(guarded):
    with Client(guarded.address) as client, pytest.raises(Unauthenticated, match="TEXSIM_API_KEY"):
        client.add("a", pattern(0))
    with Client(guarded.address, api_key=READER) as client, pytest.raises(PermissionDenied):
        client.create_collection("lbp-basic")
    with pytest.raises(InvalidArgument) as refusal:
        Client(guarded.address, api_key=f"{WRITER}\nother: header")
    assert WRITER not in str(refusal.value)
    assert READER.encode() not in generate_latest(guarded.service.metrics.registry)


@pytest.mark.parametrize("setting", ["listen", "http"])
@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.1", "127.0.0.1.example", "0"])
def test_settings_beyond_loopback_need_keys(setting, host):
    # Settings alone open no port.
    with pytest.raises(ValueError, match="without API keys"):
        Settings(**{setting: f"{host}:1"})
    assert Settings(**{setting: f"{host}:1"}, read_keys=READER).read_keys


@pytest.mark.parametrize("key", ["sh0rt", "pässword-0123456789"])
def test_a_bad_key_is_refused_without_being_shown(key):
    with pytest.raises(ValueError, match="an API key must") as refusal:
        server_settings({"write_keys": f"{WRITER},{key}"})
    assert key not in str(refusal.value)
    assert WRITER not in str(refusal.value) + repr(Settings(write_keys=WRITER))


@pytest.mark.parametrize("url", ["file:///t0ken", "hooks.example/t0ken", "https:///t0ken"])
def test_a_webhook_that_is_not_http_is_refused_without_being_shown(url):
    with pytest.raises(ValueError, match="must be an http") as refusal:
        server_settings({"webhook": url})
    assert "t0ken" not in str(refusal.value)


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pem")
    for name, authority in {"ours": trustme.CA(), "theirs": trustme.CA()}.items():
        authority.cert_pem.write_to_path(folder / f"{name}-ca")
        for role, subject in [("server", "127.0.0.1"), ("client", "client.example")]:
            issued = authority.issue_cert(subject)
            issued.cert_chain_pems[0].write_to_path(folder / f"{name}-{role}")
            issued.private_key_pem.write_to_path(folder / f"{name}-{role}-key")
    return folder


def collections_at(address, **options):
    with Client(address, retry_for=0, **options) as client:
        return list(client.list_collections())


def test_tls_is_checked_by_the_client_and_required_by_the_server(tmp_path, pem):
    files = {"tls_cert": pem / "ours-server", "tls_key": pem / "ours-server-key"}
    with local_server(tmp_path, **files) as server:
        assert collections_at(server.address, ca=pem / "ours-ca") == []
        for options in ({}, {"tls": True}, {"ca": pem / "theirs-ca"}):
            with pytest.raises(Unavailable):
                collections_at(server.address, **options)


@pytest.mark.parametrize(
    "wrong",
    [{"tls_key": "theirs-server-key"}, {"tls_cert": "empty"}, {"tls_client_ca": "empty"}],
)
def test_wrong_tls_files_stop_the_start(tmp_path, pem, wrong):
    (pem / "empty").touch()
    files = {"tls_cert": "ours-server", "tls_key": "ours-server-key", **wrong}
    with pytest.raises(FailedPrecondition, match="TLS"):
        local_server(tmp_path, **{setting: pem / name for setting, name in files.items()})


def test_serve_demands_mutual_tls_and_never_logs_a_key(tmp_path, pem):
    options = ["--tls-cert", pem / "ours-server", "--tls-key", pem / "ours-server-key"]
    options += ["--tls-client-ca", pem / "ours-ca"]
    keys = {"TEXSIM_WRITE_KEYS": WRITER, "TEXSIM_READ_KEYS": READER}
    ours, theirs = (
        {"ca": pem / "ours-ca", "cert": pem / f"{name}-client", "key": pem / f"{name}-client-key"}
        for name in ("ours", "theirs")
    )
    with server_process(tmp_path, *options, env=keys, stderr=subprocess.STDOUT) as process:
        assert collections_at(process.address, api_key=READER, **ours) == []
        with pytest.raises(Unauthenticated):
            collections_at(process.address, api_key=SECOND, **ours)
        for files in (theirs, {"ca": pem / "ours-ca"}):
            with pytest.raises(Unavailable):
                collections_at(process.address, api_key=WRITER, **files)
        process.terminate()
        log = process.stdout.read()
    assert "draining" in log
    assert "0123456789" not in log


def test_a_call_to_this_machine_does_not_go_to_a_proxy(guarded, server, monkeypatch):
    monkeypatch.setenv("grpc_proxy", f"http://{server.address}")  # ours, and no proxy
    for name in ("no_proxy", "no_grpc_proxy"):
        monkeypatch.delenv(name, raising=False)
    assert collections_at(guarded.address, api_key=READER) == []
