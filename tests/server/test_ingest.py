import hashlib
from queue import SimpleQueue

import grpc
import numpy as np
import pytest
from PIL import Image

from tests.servers import pattern, png
from texsim.v1 import textures_pb2
from texsim_client import InvalidArgument, Item, NotFound, Outcome, SuppliedFeature, query
from texsim_features import decode


@pytest.fixture
def empty(client):
    client.create_collection("lbp-basic", size=64)
    return client


def test_a_path_bytes_and_an_array_are_the_same_picture(empty, tmp_path):
    pixels = pattern(1)
    (tmp_path / "a.png").write_bytes(png(pixels))
    empty.ingest([Item("path", tmp_path / "a.png"), Item("bytes", png(pixels))])
    empty.add("array", np.asfortranarray(pixels))
    assert [(hit.id, hit.distance) for hit in empty.search(pixels).hits] == [
        ("array", 0),
        ("bytes", 0),
        ("path", 0),
    ]
    assert empty.get_image("bytes") == png(pixels)
    np.testing.assert_array_equal(decode(empty.get_image("array")), pixels)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        *[("RGB", "jpg"), ("CMYK", "jpg"), ("P", "gif"), ("1", "png"), ("RGBA", "png")],
        *[("I;16", "png"), ("F", "tif"), ("RGB", "tif")],
    ],
)
def test_a_pillow_image_is_the_same_picture_as_its_file(empty, tmp_path, mode, suffix):
    colours = Image.fromarray(np.dstack([pattern(seed)[:48] for seed in range(3)]))
    sideways, file = Image.Exif(), tmp_path / f"a.{suffix}"
    sideways[0x0112] = 6
    (colours.convert("L") if mode == "I;16" else colours).convert(mode).save(file, exif=sideways)
    with Image.open(file) as image:
        empty.add("a", image)
    np.testing.assert_array_equal(decode(empty.get_image("a")), decode(file))


def test_an_unreadable_query_of_a_batch_fails_alone(empty, tmp_path):
    empty.add("a", bytearray(png(pattern(1))))
    absent, found = empty.search_batch([tmp_path / "absent.png", pattern(1)], feature=["lbp-basic"])
    assert "cannot read" in absent.error.message
    assert [hit.id for hit in found.hits] == ["a"]


def test_ingest_is_an_idempotent_upsert(empty):
    assert empty.add("a", png(pattern(1))).outcome is Outcome.CREATED
    assert empty.add("a", png(pattern(1))).outcome is Outcome.UNCHANGED
    assert empty.add("a", png(pattern(2)), {"kind": "écru"}).outcome is Outcome.REPLACED
    texture = empty.get_texture("a")
    assert texture.digest == hashlib.sha256(png(pattern(2))).hexdigest()
    assert texture.metadata == {"kind": "écru"}
    assert [(hit.id, hit.distance) for hit in empty.search(pattern(2)).hits] == [("a", 0)]


def test_the_last_of_one_id_in_a_stream_wins(empty):
    empty.add("a", png(pattern(1)))
    # Noise is large enough to travel, and be committed, in a request of its own.
    noise = np.random.default_rng(0).integers(0, 256, (800, 800), np.uint8)
    results = empty.ingest([Item("a", noise), Item("a", png(pattern(1)))])
    assert [result.outcome for result in results] == [Outcome.REPLACED] * 2
    assert [(hit.id, hit.distance) for hit in empty.search(pattern(1)).hits] == [("a", 0)]


def test_a_bad_item_fails_alone_and_names_its_cause(empty, tmp_path):
    empty.add("kept", pattern(1))
    bad = {
        "truncated|ends early|damaged": Item("kept", png(pattern(2))[:200]),
        "cannot read": Item("absent", tmp_path / "absent.png"),
        "no image": Item("bare"),
        "an id has": Item("", pattern(1)),
        "'n' must be a string": Item("numbers", pattern(1), {"n": 3}),
        "16 KiB": Item("wordy", pattern(1), {"note": "x" * 20_000}),
        "must be numbers": Item("text", np.array([["a"]])),
        "takes vectors for no feature": Item("extra", pattern(1), vectors={"v": [1]}),
    }
    first, *failed, last = empty.ingest(
        [Item("a", pattern(3)), *bad.values(), Item("z", pattern(4))]
    )
    assert first.outcome is last.outcome is Outcome.CREATED
    for (cause, item), result in zip(bad.items(), failed, strict=True):
        assert result.id == item.id
        with pytest.raises(InvalidArgument, match=cause):
            raise result.error.exception()
    assert [texture.id for texture in empty.list_textures()] == ["a", "kept", "z"]
    assert empty.compare(query(id="kept"), pattern(1)) == 0


def test_ingest_into_a_missing_collection_fails_the_call(client):
    with pytest.raises(NotFound, match="no collection"):
        client.add("a", pattern(1))


def test_a_missing_id_does_not_stop_a_deletion(empty):
    empty.ingest(Item(id, pattern(1)) for id in "ab")
    results = empty.delete_textures(["nobody", "a"])
    assert (results[0].error.code, results[1].outcome) == ("NOT_FOUND", Outcome.DELETED)
    assert [hit.id for hit in empty.search(pattern(1)).hits] == ["b"]
    with pytest.raises(NotFound, match="'a'"):
        empty.get_image("a")


def test_a_long_stream_is_listed_whole_and_in_order(client):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 2)])
    ids = [f"{'aZé😀'[n % 4]}{n}" for n in range(6000)]
    results = client.ingest(Item(id, vectors={"v": [n, 0]}) for n, id in enumerate(ids))
    assert [result.id for result in results] == ids
    assert [texture.id for texture in client.list_textures()] == sorted(ids)
    assert client.get_collection().texture_count == 6000
    assert list(client.find_textures([*ids[:1500], "nobody"])) == ids[:1500]


def test_a_thumbnail_follows_its_texture(empty):
    empty.add("a", np.zeros((300, 400), np.uint8))
    assert decode(empty.get_image("a", thumbnail=True)).max() == 0
    empty.add("a", np.full((300, 400), 255, np.uint8))
    assert decode(empty.get_image("a", thumbnail=True)).min() == 255


def test_a_client_may_wait_for_each_response_before_it_sends_more(server, empty):
    outbox = SimpleQueue()
    with grpc.insecure_channel(server.address) as channel:
        responses = channel.stream_stream(
            "/texsim.v1.Textures/Ingest",
            textures_pb2.IngestRequest.SerializeToString,
            textures_pb2.IngestResponse.FromString,
        )(iter(outbox.get, None), timeout=120)
        for id in "ab":
            item = {"id": id, "image": {"content": png(pattern(1))}}
            outbox.put(textures_pb2.IngestRequest(collection=empty.collection, items=[item]))
            assert next(responses).results[0].id == id
            assert id in [hit.id for hit in empty.search(pattern(1)).hits]
        outbox.put(None)
        assert list(responses) == []
