import struct
import sys

import grpc
import numpy as np
import psutil
import pytest

from tests.features.image_files import FILES, LOSSLESS, LOSSY, png_chunk, saved
from tests.servers import pattern, png, server_process
from texsim import wire
from texsim.v1.textures import Condition, Image, Query
from texsim_client import Client, InvalidArgument, Item, SuppliedFeature, query

FEATURE = "lbp-basic:level=0"


def header_only_png(width, height):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 16, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", b"") + png_chunk(b"IEND", b"")


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """A client of a server that may take only 256 MiB more than it has once it is warm."""
    folder = tmp_path_factory.mktemp("capped")
    with server_process(folder) as process, Client(process.address) as client:
        client.create_collection(FEATURE, size=64)
        client.add("a", pattern(0))
        client.search(pattern(0))
        if sys.platform == "linux":
            server = psutil.Process(process.pid)
            server.rlimit(psutil.RLIMIT_DATA, [server.memory_info().data + 2**28] * 2)
        yield client
        assert client.search(pattern(0)).hits[0].id == "a"


def supplying(client, *arguments):
    return client.create_collection(supplied=[SuppliedFeature("v", "chi-square", *arguments)])


def searching(client, conditions):
    return client.search(id="a", where=conditions)


PAST_A_LIMIT = {
    "80,000,000 pixels": lambda c: c.add("b", header_only_png(60_000, 60_000)),
    "65,535 a side": lambda c: c.search(header_only_png(70_000, 1)),
    "do not make": lambda c: c.search_batch([Query(Image(b"x", [2**31 - 1] * 3, "<f8"))])[0],
    "n must be 1 to 1,000": lambda c: c.search(id="a", n=2**31 - 1),
    "1,001 queries": lambda c: c.search_batch([query(id="a")] * 1001),
    "100,000 hits": lambda c: c.search_batch([query(id="a")] * 101, n=1000),
    "1,001 ids": lambda c: c._send("DeleteTextures", collection="default", ids=["a"] * 1001),
    "512 characters": lambda c: c.add("x" * 513, pattern(0)),
    "65 metadata": lambda c: c.add("b", pattern(0), dict.fromkeys(map(str, range(65)), "")),
    "16 KiB": lambda c: c.add("b", pattern(0), {"note": "é" * 8192}),
    "65 conditions": lambda c: searching(c, [Condition("k", ["v"])] * 65),
    "1,001 values": lambda c: searching(c, {"k": ["v"] * 1001}),
    "101 features": lambda c: c.create_collection(["mrsar"] * 101),
    "64 to 2048": lambda c: c.create_collection(size=2**30),
    "textons cannot be": lambda c: c.create_collection("sdot:textons=1000000000"),
    "1 to 65,536": lambda c: supplying(c, 2**16 + 1),
    "1 to 16,777,216": lambda c: supplying(c, 2**24 + 1, True),
    "up to 64 letters": lambda c: c._send("CreateCollection", name="../" + "x" * 10**6),
}


@pytest.mark.parametrize("cause", PAST_A_LIMIT)
def test_a_request_past_a_limit_is_refused_in_little_memory(capped, cause):
    with pytest.raises(InvalidArgument, match=cause):
        raise PAST_A_LIMIT[cause](capped).error.exception()


def test_a_million_items_are_refused_before_they_are_unpacked(capped):
    empty_items = b"\x12\x00" * 10**6
    stream = capped._channels[0].stream_stream(wire.METHODS["Ingest"].path)(iter([empty_items]))
    with pytest.raises(grpc.RpcError, match="1,000,000 items is over the limit"):
        next(stream)


def test_a_file_that_is_too_long_is_not_even_read(capped, tmp_path):
    with (tmp_path / "sparse.png").open("wb") as file:
        file.truncate(2**29 + 1)
    with pytest.raises(InvalidArgument, match="512 MiB"):
        capped.add("b", tmp_path / "sparse.png")


def test_requests_at_the_limits_work(client):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 2**16)])
    metadata = {f"{n:02}": "x" * 254 for n in range(64)}
    (result,) = client.ingest([Item("😀" * 512, None, metadata, {"v": np.ones(2**16)})])
    (hit,) = client.search(vector=np.zeros(2**16), n=1000).hits
    assert (hit.id, hit.distance, hit.metadata) == (result.id, 256, metadata)


def test_an_8k_texture_and_a_50_megapixel_photograph_work(client, tmp_path):
    def enlarged(seed, down, across):
        return pattern(seed).repeat(down, 0).repeat(across, 1)

    client.create_collection("lbp-basic", size=64)
    texture, photograph = tmp_path / "texture.bmp", tmp_path / "photograph.jpg"
    texture.write_bytes(saved(enlarged(0, 128, 128), "BMP"))
    photograph.write_bytes(saved(np.dstack([enlarged(1, 96, 128)] * 3), "JPEG"))
    items = [Item("texture", texture), Item("photograph", photograph), Item("other", pattern(2))]
    assert [result.error for result in client.ingest(items)] == [None] * 3
    assert client.search(enlarged(0, 2, 2)).hits[0].id == "texture"
    assert client.search(enlarged(1, 3, 4)).hits[0].id == "photograph"
    assert client.search(photograph).hits[0].distance == 0
    assert client.get_image("texture") == texture.read_bytes()


def test_each_kind_of_file_ranks_as_the_clean_picture_does(client):
    client.create_collection(["lbp-basic", "colour"], size=64)
    others = {f"other {n}": png(pattern(n)) for n in range(8)}
    kinds = {**dict.fromkeys(others, "other"), **dict.fromkeys(FILES, "file")}
    items = [Item(id, image, {"kind": kinds[id]}) for id, image in (others | FILES).items()]
    assert [result for result in client.ingest(items) if result.error] == []
    for name, (content, clean) in LOSSLESS.items():
        for feature in ("lbp-basic", "colour"):
            options = {"feature": feature, "where": {"kind": "other"}}
            expected = client.search(clean, **options)
            assert (
                client.search(content, **options) == client.search(id=name, **options) == expected
            )
    for name, (_, clean) in LOSSY.items():
        (nearest,) = client.search(clean, where={"kind": "other"}, n=1).hits
        assert client.compare(clean, query(id=name)) < nearest.distance
