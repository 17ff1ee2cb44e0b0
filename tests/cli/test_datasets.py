import filecmp
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from texsim_cli.datasets import DatasetError, fetch_pertex, source_url


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requested.append(self.path)
        self.path = self.server.swapped.get(self.path, self.path)
        super().do_GET()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror(research_data, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(Handler, directory=research_data / "pertex")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requested, server.swapped = [], {}
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_an_interrupted_fetch_resumes_and_ends_with_every_file(mirror, research_data, tmp_path):
    mirror.swapped = {"/images/020.png": "/missing"}
    with pytest.raises(DatasetError, match=r"020\.png.*404"):
        fetch_pertex(tmp_path, mirror.url)

    mirror.requested, mirror.swapped, progress = [], {}, []
    assert fetch_pertex(tmp_path, mirror.url, lambda *counts: progress.append(counts)) == tmp_path
    assert min(mirror.requested) == "/images/020.png"
    assert progress == [(done, 335) for done in range(1, 336)]
    names = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    assert len(names) == 335
    assert filecmp.cmpfiles(tmp_path, research_data / "pertex", names, shallow=False)[0] == names


def test_a_file_with_the_wrong_digest_is_not_kept(mirror, tmp_path):
    mirror.swapped = {"/images/001.png": "/images/002.png"}
    with pytest.raises(DatasetError, match=r"001\.png does not match its pinned digest"):
        fetch_pertex(tmp_path, mirror.url)
    assert not (tmp_path / "images" / "001.png").exists()


def test_a_file_of_the_users_own_is_never_replaced(mirror, tmp_path):
    own = tmp_path / "images" / "001.png"
    own.parent.mkdir()
    own.write_bytes(b"mine")
    with pytest.raises(DatasetError, match="exists and is not the Pertex file"):
        fetch_pertex(tmp_path, mirror.url)
    assert own.read_bytes() == b"mine"


def test_no_connection_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(DatasetError, match=r"could not fetch .* Run again to resume"):
            fetch_pertex(tmp_path, f"http://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_mirror_must_be_a_web_address(tmp_path):
    with pytest.raises(DatasetError, match="URL"):
        fetch_pertex(tmp_path, "some/folder")


def test_without_a_mirror_names_map_to_the_layout_of_the_public_copies():
    assert source_url("images/007.png", None).endswith("/data/textures/pertex/007.png")
    assert source_url("similarity.csv", None).endswith("/data/Pertex%20Similarity.csv")
