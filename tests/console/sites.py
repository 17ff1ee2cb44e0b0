"""Servers with a console, and textures to fill them."""

from contextlib import contextmanager
from urllib.parse import urlencode

import httpx

from tests.servers import local_server, pattern, png
from texsim_client import Item

WRITE_KEY, READ_KEY = "a-key-that-may-write", "a-key-that-only-reads"
ODD_IDS = ['<img src=x onerror="document.title=1">', "../a/./b?c=1&d#e%2F+ ", "麻布 🧶 é", ".."]


@contextmanager
def console_server(folder, **settings):
    """Yields the server, with `http`, a client of its console."""
    with (
        local_server(folder, **{"http": "127.0.0.1:0", **settings}) as server,
        httpx.Client(base_url=server.console_url, trust_env=False, timeout=300) as server.http,
    ):
        yield server


def image(seed):
    return png(pattern(seed))


def stock(client, count=12, features=("lbp-basic",)):
    """Textures t00, t01..., whose `kind` is even or odd."""
    client.create_collection(features, size=64)
    client.ingest(
        Item(f"t{n:02}", image(n), {"kind": "odd" if n % 2 else "even"}) for n in range(count)
    )
    return client


def stock_shop(client, features=("lbp-basic",)):
    """Twelve textures, t00 to t11, of four products, with prices and tags."""
    client.create_collection(features, size=64)
    for n in range(12):
        tags = ["matt", "a|b"] if n < 3 else ["gloss"]
        metadata = {"product": f"p{n % 4}", "price": str(5 * n), "tags": tags}
        client.ingest([Item(f"t{n:02}", image(n), metadata)])
    return client


def stored_ids(client):
    return [texture.id for texture in client.list_textures()]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def link(site, page, client, **values):
    return f"{site.console_url}/#/{page}?{urlencode({'collection': client.collection, **values})}"


def upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}
