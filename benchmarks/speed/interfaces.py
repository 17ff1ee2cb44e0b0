"""The everyday calls on the default collection, through each interface."""

import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import httpx

from benchmarks.speed.calls import running
from benchmarks.speed.files import PHOTOGRAPH, default_folder, large_jpegs
from benchmarks.speed.measures import Job, medians
from benchmarks.timing import DATA
from tests.servers import TEXSIM, server_process
from texsim_client import Client, query

SMALL_IMAGE = min(DATA.glob("kth-tips/*/*.jpg"))


def interfaces() -> None:
    """Median time of everyday calls: by the Python client, over HTTP, and as commands."""
    (photograph,) = large_jpegs(PHOTOGRAPH, 1)
    with tempfile.TemporaryDirectory() as temporary:
        folder = shutil.copytree(default_folder(), Path(temporary, "copy"))
        with server_process(folder, "--http", "127.0.0.1:0", stderr=subprocess.DEVNULL) as server:
            url = server.stdout.readline().split()[-1].rstrip("/")
            with Client(server.address) as client:
                medians(_python(client, photograph), turns=10)
            with httpx.Client(base_url=f"{url}/api/collections/default", trust_env=False) as web:
                medians(_http(web, photograph), turns=10)
            medians(_commands("--server", server.address, photograph), turns=3)
        medians(_commands("--data", str(default_folder()), photograph), turns=3)


def _python(client: Client, photograph: Path) -> dict[str, Job]:
    numbers = map(str, count())
    return {
        "Python: search by id": lambda: client.search(id="001"),
        "Python: search by id, 300 hits": lambda: client.search(id="001", n=300),
        "Python: search by id, two features": lambda: client.search(
            id="001", feature=["look", "colour"]
        ),
        "Python: search with a small image": lambda: client.search(SMALL_IMAGE),
        "Python: search with a photograph": lambda: client.search(photograph),
        "Python: compare by id": lambda: client.compare(query(id="001"), query(id="002")),
        "Python: get a texture": lambda: client.get_texture("001"),
        "Python: get a thumbnail": lambda: client.get_image("001", thumbnail=True),
        "Python: list all": lambda: list(client.list_textures()),
        "Python: change metadata": lambda: client.merge_metadata("001", {"n": next(numbers)}),
        "Python: add a small image": lambda: client.add(f"new {next(numbers)}", SMALL_IMAGE),
    }


def _http(web: httpx.Client, photograph: Path) -> dict[str, Job]:
    def get(path: str) -> Job:
        return lambda: web.get(path).raise_for_status()

    def search(image: Path) -> Job:
        return lambda: web.post("search", content=image.read_bytes()).raise_for_status()

    return {
        "HTTP: search by id": get("search?id=001"),
        "HTTP: search by id, 300 hits": get("search?id=001&n=300"),
        "HTTP: search with a small image": search(SMALL_IMAGE),
        "HTTP: search with a photograph": search(photograph),
        "HTTP: get a thumbnail": get("thumbnail?id=001"),
        "HTTP: list all": get("textures?page_size=1000"),
    }


def _commands(option: str, target: str, photograph: Path) -> dict[str, Job]:
    commands = {
        "search by id": ("search", "--id", "001"),
        "search with a photograph": ("search", str(photograph)),
        "list all": ("list",),
    }
    return {
        f"Command with {option}: {name}": running(*TEXSIM, *words, option, target)
        for name, words in commands.items()
    }
