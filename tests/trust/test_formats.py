"""Stores and backups written by earlier versions, which every later one must open."""

import gzip
import json
import shutil
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from tests.cluster.engines import needs_redis, redis_nodes
from tests.servers import local_server
from tests.trust import library, redis_archive, study
from tests.trust.make_format import FORMATS, STORE_FILE, UNFINISHED, history
from tests.trust.waiting import until
from texsim_cli.target import Target
from texsim_client import Client
from texsim_indexes import distance
from texsim_server.backups import file as backup
from texsim_server.stores.redis import deployment as redis
from texsim_server.stores.sqlite import database as sqlite

FIXTURES = sorted(FORMATS.iterdir())
RANKER_BACKUP = FIXTURES[0] / "ranker-backup.gz"
KINDS = [
    "sqlite",
    "backup",
    pytest.param("redis", marks=needs_redis),
    pytest.param("redis-cluster", marks=needs_redis),
]


@pytest.fixture(scope="module", params=FIXTURES, ids=lambda path: path.name)
def fixture(request):
    return request.param


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def opened(fixture, kind, tmp_path_factory):
    with server_of(fixture, kind, tmp_path_factory.mktemp("opened")) as server:
        yield server


@contextmanager
def server_of(fixture, kind, folder):
    with ExitStack() as running:
        settings = {"http": "127.0.0.1:0"}
        if kind == "sqlite":
            shutil.copy(fixture / STORE_FILE, folder)
        elif kind != "backup":
            node, *_ = running.enter_context(redis_nodes(kind, folder))
            redis_archive.load(fixture / "redis.zip", node, folder)
            settings.update(redis=f"redis://{node.address}", originals=str(folder / "originals"))
        server = running.enter_context(local_server(folder, **settings))
        if kind == "backup":
            with Client(server.address) as client:
                client.restore(fixture / "backup")
        yield server


def composed(value):
    """The same JSON whichever Unicode form its text has."""
    return json.loads(unicodedata.normalize("NFC", json.dumps(value, ensure_ascii=False)))


def assert_holds(found, stored, path):
    """A later version may add fields and records, but must keep every one that was stored."""
    if isinstance(stored, dict):
        for name, value in stored.items():
            assert name in found, f"{path} lacks {name}"
            assert_holds(found[name], value, f"{path}/{name}")
    elif isinstance(stored, list):
        assert len(found) == len(stored), path
        for place, value in enumerate(stored):
            assert_holds(found[place], value, f"{path}/{place}")
    else:
        assert found == stored, path


def test_the_current_formats_have_a_fixture():
    assert sqlite.FORMAT_VERSION == redis.FORMAT_VERSION
    current = FORMATS / f"store-{sqlite.FORMAT_VERSION}-backup-{backup.FORMAT_VERSION}"
    assert current.is_dir(), f"run: python -m tests.trust.make_format {current}"


def test_every_record_reads_as_it_was_stored(opened, fixture):
    assert history(opened.address) == json.loads((fixture / "history.json").read_text())
    stored = json.loads((fixture / "records.json").read_text())
    assert_holds(composed(study.records(opened)), composed(stored), "records")


def test_images_are_found_by_each_feature_and_a_trained_one(opened):
    with Client(opened.address, collection="images") as client:
        assert [each.id for each in client.list_textures()] == sorted(library.IDS)
        features = client.get_collection().features
        assert [feature.trained for feature in features] == [False, True]
        for feature in features:
            options = {"feature": feature.name, "where": {"kind": "écorce"}}
            hits = client.search(client.get_image("écorce/2"), **options).hits
            assert (len(hits), hits[0].id) == (6, "écorce/2")
            assert hits[0].distance < hits[1].distance / 10  # another processor may round otherwise
        assert len(client.evaluate("kinds").results) == 2


def test_a_ranker_that_was_trained_on_judgements_ranks_and_scores_as_it_did(tmp_path):
    """Version 0.1 trained `perceptual` on 24 synthetic textures, and gave these results.

    A trained model holds a copy of the shipped one, which was pruned first to keep the file small.
    """
    (tmp_path / "backup").write_bytes(gzip.decompress(RANKER_BACKUP.read_bytes()))
    stored = json.loads((FIXTURES[0] / "ranker.json").read_text())
    with local_server(tmp_path) as server, Client(server.address) as client:
        client.restore(tmp_path / "backup")
        for feature, expected in stored["hits"].items():
            hits = client.search(id="t0", feature=feature, n=5).hits
            assert {hit.id: hit.distance for hit in hits} == pytest.approx(expected, rel=0.01)
        assert client.get_collection().features[0].trained
        (result,) = client.evaluate("kinds", "perceptual").results
        assert result.scores["g@10"].value == pytest.approx(stored["held_out_g@10"], abs=0.02)


def test_a_command_says_why_it_waits_and_finishes_the_upgrade(tmp_path, gate, capsys):
    shutil.copy(FIXTURES[0] / STORE_FILE, tmp_path)
    gate.open.clear()
    with Target(tmp_path, collection="study").connect() as client, ThreadPoolExecutor() as threads:
        search = threads.submit(client.search, id=study.IDS[0], n=3)
        try:
            until(lambda: "extracts the features of 'study' again" in capsys.readouterr().err)
        finally:
            gate.open.set()
        assert len(search.result().hits) == 3
        *_, upgrade = client.list_operations("study")
        assert (upgrade.kind, upgrade.state) == ("upgrade", "succeeded")


def test_supplied_vectors_are_kept(opened):
    with Client(opened.address, collection="vectors") as client:
        for name, metric in [("dense", "euclidean"), ("sparse", "chi-square")]:
            hits = client.search(vector=np.ones(8), feature=name, n=99).hits
            rows = enumerate(library.ROWS)
            expected = {f"row{n}": distance(np.ones(8), row, metric) for n, row in rows}
            assert {hit.id: hit.distance for hit in hits} == pytest.approx(expected)


def test_decomposed_ids_keep_their_images_and_their_judgements(opened):
    with Client(opened.address, collection="study") as client:
        assert [client.get_image(id) for id in study.IDS] == list(map(study.image_of, study.IDS))
        assert len(client.search(id=study.IDS[0], where={"wood": study.DECOMPOSED}).hits) == 4
        for truth in client.list_truths():
            assert client.evaluate(truth.name, study.FEATURE).texture_count == len(study.IDS)
        assert client.run_monitor("firing").firing


def test_ids_that_differ_only_in_unicode_form_both_keep_their_images(opened, fixture):
    """From format 2 they are one id, so only the later image was stored."""
    kept = list(study.TWINS.values())[0 if fixture == FIXTURES[0] else 1 :]
    with Client(opened.address, collection="twins") as client:
        images = [client.get_image(each.id) for each in client.list_textures()]
        assert len(images) == len(kept) + 1
        assert set(kept) < set(images)
        assert client.get_texture("late").metadata == {"tags": "a|b, c"}
        assert [hit.id for hit in client.search(vector=np.ones(2), feature="own").hits] == ["late"]


def test_an_unfinished_operation_is_finished(opened, kind):
    """A backup holds only finished ones."""
    with Client(opened.address, collection="twins") as client:
        for operation in client.list_operations():
            client.wait(operation)
        names = [feature.name for feature in client.get_collection().features]
        assert (UNFINISHED in names) == (kind != "backup")
