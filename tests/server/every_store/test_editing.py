"""Metadata, sources, preconditions and renames."""

import hashlib
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.servers import local_server, pattern, png
from texsim_client import (
    AlreadyExists,
    Client,
    FailedPrecondition,
    InvalidArgument,
    Item,
    Not,
    NotFound,
    Outcome,
    Precondition,
    Source,
    TextureUpdate,
    query,
)
from texsim_server.collections.writing import renaming
from texsim_server.serving.cancellation import wanted

IMAGES = [png(pattern(seed)) for seed in range(8)]
DIGESTS = [hashlib.sha256(image).hexdigest() for image in IMAGES]
OAK, DECOMPOSED_OAK = (unicodedata.normalize(form, "chêne") for form in ("NFC", "NFD"))
WOOD = Source("/wood", "a.png", 5, 1_700_000_000_123_456_789)


@pytest.fixture(autouse=True)
def _collection(client, other):
    client.create_collection("lbp-basic", size=64)
    client.ingest([Item("a", IMAGES[0], {"kind": "wood"}, source=WOOD), Item("b", IMAGES[1])])
    other.get_collection()  # a replica finishes the renames under way when it first opens one


@pytest.fixture
def no_extraction(servers, monkeypatch):
    for server in servers:
        monkeypatch.setattr(server.service.executor, "submit", None)


def codes(results):
    return [result.error.code if result.error else result.outcome.name for result in results]


@pytest.mark.usefixtures("no_extraction")
def test_metadata_is_set_merged_and_removed_without_the_image(client, other):
    assert client.merge_metadata("a", {"tags": ["warm", "matt"]}).outcome is Outcome.UPDATED
    assert client.merge_metadata("a", {"tags": ("warm", "matt")}).outcome is Outcome.UNCHANGED
    (hit,) = other.search(id="b", where={"tags": "matt"}).hits
    assert hit.metadata == {"kind": "wood", "tags": ["warm", "matt"]}
    assert not other.search(id="b", where={"tags": Not("warm")}).hits
    client.remove_metadata("a", "tags")
    assert not other.search(id="b", where={"tags": "matt"}).hits
    client.set_metadata("a", {"price": "7"})
    assert other.get_texture("a").metadata == {"price": "7"}
    assert other.get_image("a") == IMAGES[0]


def test_updates_apply_in_order_and_a_bad_one_fails_alone(client):
    updates = [
        TextureUpdate("a", {"n": "1"}),
        TextureUpdate("absent", {"n": "1"}),
        TextureUpdate("a", {"n": 2}),
        TextureUpdate("a", {"long": ["x" * 100] * 200}),
        TextureUpdate("a", {"n": "3"}, new_id="c"),
        TextureUpdate("c", new_id="d"),
        TextureUpdate("b", new_id="a"),
        TextureUpdate("d", remove=["kind"]),
    ]
    failures = ["NOT_FOUND", "INVALID_ARGUMENT", "INVALID_ARGUMENT"]
    assert codes(client.update_textures(updates)) == ["UPDATED", *failures, *["UPDATED"] * 4]
    stored = {texture.id: texture.metadata for texture in client.list_textures()}
    assert stored == {"a": {}, "d": {"n": "3"}}


def test_ingest_keeps_the_stored_metadata_unless_it_is_given_some(client):
    assert client.add("a", IMAGES[0]).outcome is Outcome.UNCHANGED
    assert client.add("a", IMAGES[2]).outcome is Outcome.REPLACED
    client.ingest([Item("a", IMAGES[2], {"n": "1"}, merge_metadata=True)])
    assert client.get_texture("a").metadata == {"kind": "wood", "n": "1"}
    for metadata in ({"n": "2"}, {}):
        client.add("a", IMAGES[2], metadata)
        assert client.get_texture("a").metadata == metadata


def test_a_source_lasts_as_long_as_its_image(client, other, monkeypatch):
    monkeypatch.setattr("texsim_server.api.textures.SOURCES_A_PAGE", 1)
    client.add("a", IMAGES[0])
    assert other.sources() == {"a": (DIGESTS[0], WOOD), "b": (DIGESTS[1], None)}
    client.add("a", IMAGES[2])
    assert codes(client.ingest([Item("b", IMAGES[1], source=WOOD)])) == ["UNCHANGED"]
    assert [texture.source for texture in other.list_textures()] == [None, WOOD]


@pytest.mark.parametrize(
    ("id", "image", "precondition", "expected"),
    [
        ("new", 2, Precondition(absent=True), "CREATED"),
        ("a", 0, Precondition(absent=True), "UNCHANGED"),
        ("a", 2, Precondition(absent=True), "ALREADY_EXISTS"),
        ("a", 2, Precondition(digest=DIGESTS[0]), "REPLACED"),
        ("a", 2, Precondition(digest=DIGESTS[1]), "FAILED_PRECONDITION"),
        ("new", 2, Precondition(digest=DIGESTS[0]), "FAILED_PRECONDITION"),
        ("a", 2, Precondition(folder="/wood"), "REPLACED"),
        ("a", 2, Precondition(folder="/stone"), "FAILED_PRECONDITION"),
        ("b", 2, Precondition(folder="/stone"), "REPLACED"),
    ],
)
def test_a_precondition_decides_whether_an_image_is_written(
    client, id, image, precondition, expected
):
    assert codes(client.ingest([Item(id, IMAGES[image], precondition=precondition)])) == [expected]
    is_written = expected in ("CREATED", "REPLACED")
    assert (DIGESTS[2] in {texture.digest for texture in client.list_textures()}) == is_written


def test_a_precondition_guards_updates_and_deletions_too(client):
    expected = Precondition(digest=DIGESTS[1])
    updates = [TextureUpdate("a", new_id=id, precondition=expected) for id in (None, "c")]
    assert codes(client.update_textures(updates)) == ["FAILED_PRECONDITION"] * 2
    assert codes(client.delete_textures(["a", "b"], expected)) == ["FAILED_PRECONDITION", "DELETED"]


def test_only_one_of_several_racing_for_a_free_id_gets_it(client, other):
    def claim(number):
        item = Item("new", IMAGES[number], precondition=Precondition(absent=True))
        return codes((client, other)[number % 2].ingest([item]))[0]

    with ThreadPoolExecutor(8) as threads:
        outcomes = list(threads.map(claim, range(8)))
    assert sorted(outcomes) == ["ALREADY_EXISTS"] * 7 + ["CREATED"]
    assert client.get_image("new") == IMAGES[outcomes.index("CREATED")]


@pytest.mark.usefixtures("no_extraction")
def test_a_rename_keeps_everything_and_overwrites_nothing(client, other):
    before = other.search(id="b").hits[0]
    client.rename("a", "c")
    (after,) = other.search(id="b").hits
    assert (after.id, after.distance, after.metadata) == ("c", before.distance, before.metadata)
    assert (other.get_image("c"), other.get_texture("c").source) == (IMAGES[0], WOOD)
    for id, new_id, error in [
        ("c", "b", AlreadyExists),
        ("a", "d", NotFound),
        ("c", "", InvalidArgument),
    ]:
        with pytest.raises(error):
            client.rename(id, new_id)
    assert [texture.digest for texture in other.list_textures()] == [DIGESTS[1], DIGESTS[0]]


def test_a_rename_that_was_cut_short_loses_nothing_and_can_be_repeated(client, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("texsim_server.collections.writing.renaming._remove_source", lambda *_: 1 / 0)
        with pytest.raises(Exception, match="internal error"):
            client.rename("a", "c")
    assert client.get_image("a") == IMAGES[0]
    client.rename("a", "c")
    assert [texture.id for texture in client.list_textures()] == ["b", "c"]


@pytest.mark.parametrize("is_retagged", [False, True])
def test_the_next_start_finishes_a_rename_unless_the_texture_has_changed(
    store_settings, tmp_path, monkeypatch, is_retagged
):
    name = f"restarted-{is_retagged}"
    with local_server(tmp_path, **store_settings) as server, Client(server.address) as client:
        client.collection = name
        client.create_collection("lbp-basic", size=64)
        client.add("a", IMAGES[0])
        with monkeypatch.context() as patch:
            patch.setattr(renaming, "_remove_source", lambda *_: 1 / 0)
            with pytest.raises(Exception, match="internal error"):
                client.rename("a", "c")
        if is_retagged:
            client.set_metadata("a", {"n": "1"})
    with local_server(tmp_path, **store_settings) as server, Client(server.address) as client:
        client.collection = name
        assert [each.id for each in client.list_textures()] == ["a"] * is_retagged + ["c"]
        scope = server.service.collections.get(name).scope
        assert server.service.store.record_kinds(scope) == []


def test_a_rename_whose_caller_gives_up_is_not_left_half_done(servers, client, name, monkeypatch):
    collection, gone = servers[0].service.collections.get(name), []
    between_copy_and_delete(monkeypatch, lambda: gone.append(True))
    outer = wanted.set(lambda: not gone)
    try:
        renaming.rename(collection, [TextureUpdate("a", new_id="c")])
    finally:
        wanted.reset(outer)
    assert [texture.id for texture in client.list_textures()] == ["b", "c"]


def test_a_rename_to_another_spelling_reports_its_change_of_metadata(client):
    client.add(OAK, IMAGES[2])
    update = TextureUpdate(DECOMPOSED_OAK, {"n": "1"}, new_id=OAK)
    assert codes(client.update_textures([update, update])) == ["UPDATED", "UNCHANGED"]
    assert client.get_texture(OAK).metadata == {"n": "1"}


def test_a_ground_truth_follows_its_textures_to_their_new_ids(client, other):
    def scores(truth):
        evaluation = other.evaluate(truth)
        (result,) = evaluation.results
        return evaluation.texture_count, {name: each.value for name, each in result.scores.items()}

    client.ingest(Item(id, IMAGES[n]) for n, id in enumerate("cdef", 2))
    client.create_truth("old", groupings=[[list("abc"), list("def")]])
    count, before = scores("old")
    for old, new in ["az", "da", "zd", "bx"]:  # a and d change places
        client.rename(old, new)
    client.add("b", IMAGES[7])
    client.create_truth("new", groupings=[[list("dxc"), list("aef")]])
    assert scores("old") == (count, before)
    assert scores("new")[1]["triplets"] == pytest.approx(before["triplets"])

    client.delete_textures(["f"])
    client.rename("e", "f")
    assert scores("old")[0] == count - 1


def between_copy_and_delete(monkeypatch, work):
    commit = renaming.commit

    def commit_and_work(*arguments):
        monkeypatch.setattr(renaming, "commit", commit)
        results = commit(*arguments)
        work()
        return results

    monkeypatch.setattr(renaming, "commit", commit_and_work)


def test_two_alike_renames_at_once_keep_the_texture(client, other, monkeypatch):
    between_copy_and_delete(
        monkeypatch, lambda: (other.rename("a", "c"), other.add("a", IMAGES[2]))
    )
    client.rename("a", "c")
    assert [client.get_image(id) for id in "ca"] == [IMAGES[0], IMAGES[2]]


def test_a_rename_gives_way_to_metadata_that_is_written_meanwhile(client, other, monkeypatch):
    between_copy_and_delete(monkeypatch, lambda: other.set_metadata("a", {"n": "1"}))
    with pytest.raises(FailedPrecondition, match="changed"):
        client.rename("a", "c")
    assert {t.id: t.metadata for t in client.list_textures()} == {"a": {"n": "1"}, "b": {}}


def test_both_unicode_forms_mean_one_id_and_one_value(client, other):
    client.add(DECOMPOSED_OAK, IMAGES[2], {DECOMPOSED_OAK: DECOMPOSED_OAK})
    assert client.add(OAK, IMAGES[2], {OAK: OAK}).outcome is Outcome.UNCHANGED
    for form in (OAK, DECOMPOSED_OAK):
        assert other.get_texture(form).id == OAK
        assert other.search(id="a", where={form: form}).hits[0].metadata == {OAK: OAK}
        assert {hit.id for hit in other.search(id=form).hits} == {"a", "b"}
        assert other.compare(query(id=form), IMAGES[2]) == 0
    assert codes(client.delete_textures([DECOMPOSED_OAK, OAK])) == ["DELETED", "NOT_FOUND"]
