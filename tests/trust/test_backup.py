import dataclasses
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from signal import SIGKILL, SIGTERM

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from tests.servers import local_server, pattern, png
from tests.trust import library
from tests.trust.waiting import until
from texsim.v1.textures import Source
from texsim_cli.main import app
from texsim_client import (
    AlreadyExists,
    Client,
    FailedPrecondition,
    InvalidArgument,
    Item,
    NotFound,
    SuppliedFeature,
    query,
)
from texsim_client.connection import request
from texsim_server.api.backups import BackupsApi
from texsim_server.backups.file import END, Writer, read_parts
from texsim_server.stores.protocol import SERVER


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    with local_server(tmp_path_factory.mktemp("source")) as server:
        library.fill(server.address)
        yield server


@pytest.fixture(scope="module")
def saved(source, tmp_path_factory):
    file = tmp_path_factory.mktemp("saved") / "all.backup"
    with Client(source.address) as client:
        assert client.backup(file) == {"images": 12, "vectors": 30}
    return file


@pytest.fixture
def fresh(tmp_path):
    with local_server(tmp_path / "fresh") as server:
        yield server


def restore(server, content, folder, *collections):
    (folder / "sent").write_bytes(content)
    with Client(server.address) as client:
        return client.restore(folder / "sent", collections)


def rewritten(file, change):
    """With sound checksums."""
    writer = Writer()
    parts = [change(part) for part in read_parts([file.read_bytes()])]
    return b"".join(map(writer.encode, [*parts, END]))


def assert_empty(server):
    store = server.service.store
    assert store.record_kinds(SERVER) == []
    assert store._db.value("SELECT count(*) FROM textures") == 0
    assert store._db.value("SELECT count(*) FROM records") == 0


def test_a_restored_server_gives_the_same_answers(source, saved, fresh):
    with Client(fresh.address, collection="images") as client:
        assert client.restore(saved) == {"images": 12, "vectors": 30}
        assert library.stored_state(fresh.address) == library.stored_state(source.address)
        (earlier,) = client.list_evaluations()
        again = client.evaluate("kinds")
        assert [each.scores for each in again.results] == [each.scores for each in earlier.results]


def test_lists_sources_the_ranker_and_missing_vectors_are_restored(client, fresh, tmp_path):
    supplied = [SuppliedFeature(name, "euclidean", 2) for name in ("a", "b")]
    client.create_collection(supplied=supplied, ranker="a@1 b@3")
    whole = Item("whole", None, {"tags": ["x", "y"], "one": ["z"]}, {"a": [0, 1], "b": [1, 2]})
    half = Item("half", vectors={"a": [2, 3]}, source=Source("/wood", "half.png", 5, 2**62))
    client.ingest([whole, half])
    client.backup(tmp_path / "new", client.collection)
    with Client(fresh.address, collection=client.collection) as copy:
        copy.restore(tmp_path / "new")
        assert copy.get_collection() == client.get_collection()
        assert copy.get_texture("whole").metadata == whole.metadata
        assert copy.get_texture("half").source == half.source
        assert [hit.id for hit in copy.search(vector=[0, 0], feature="b").hits] == ["whole"]
        assert copy.search(id="whole") == client.search(id="whole")


def test_a_texture_that_is_renamed_during_a_backup_is_in_it(server, client, fresh, tmp_path):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)])
    client.ingest(Item(f"t{n}", vectors={"v": [n]}) for n in range(10))
    chunks = BackupsApi(server.service).backup([client.collection])
    content = next(chunks).content + next(chunks).content
    client.rename("t9", "a")
    content += b"".join(chunk.content for chunk in chunks)
    assert restore(fresh, content, tmp_path) == {client.collection: 10}


def test_the_commands_move_one_collection_or_all(source, tmp_path):
    def run(*arguments, **options):
        done = CliRunner().invoke(app, [*map(str, arguments), "--json"], **options)
        assert done.exit_code == 0, done.exception
        return list(json.loads(done.stdout)["textures"])

    file, there = tmp_path / "b", ("--server", source.address)
    assert run("backup", file, *there, "--collection", "images") == ["images"]
    assert run("backup", file, *there, env={"TEXSIM_COLLECTION": "images"}) == ["images", "vectors"]
    assert run("restore", file, "--data", tmp_path / "d", "--collection", "vectors") == ["vectors"]


def test_a_restore_never_overwrites(saved, fresh):
    with Client(fresh.address, collection="vectors") as client:
        mine = client.create_collection("lbp-basic")
        with pytest.raises(AlreadyExists, match="vectors"):
            client.restore(saved)
        assert list(client.list_collections()) == [mine]
        with pytest.raises(NotFound, match="only: images, vectors"):
            client.restore(saved, "other")
        assert client.restore(saved, "images") == {"images": 12}


def test_a_failed_backup_leaves_the_good_file_and_nothing_else(source, saved, fresh, tmp_path):
    file = tmp_path / "out" / "good"
    file.parent.mkdir()
    file.write_bytes(saved.read_bytes())

    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with Client(source.address) as client, pytest.raises(KeyboardInterrupt):
        client.backup(file, on_progress=interrupt)
    with Client(fresh.address) as client, pytest.raises(NotFound, match="no collection"):
        client.backup(file)
    assert file.read_bytes() == saved.read_bytes()
    assert list(file.parent.iterdir()) == [file]


STOPPED_BACKUP = """
import os, sys
from texsim_client import Client

address, file, signal, has_unnamed_files = sys.argv[1:]
if has_unnamed_files == "False":
    vars(os).pop("O_TMPFILE", None)
Client(address).backup(file, on_progress=lambda done, _: done and os.kill(os.getpid(), int(signal)))
"""


def stop_a_backup(server, file, signal, has_unnamed_files=True):
    arguments = map(str, [server.address, file, int(signal), has_unnamed_files])
    assert subprocess.run([sys.executable, "-c", STOPPED_BACKUP, *arguments]).returncode == -signal


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")
@pytest.mark.parametrize("signal", [SIGTERM, SIGKILL])
def test_a_stopped_backup_leaves_nothing(source, tmp_path, signal):
    stop_a_backup(source, tmp_path / "stopped", signal)
    assert list(tmp_path.iterdir()) == []


def test_elsewhere_the_next_backup_removes_what_a_kill_left(source, saved, tmp_path, monkeypatch):
    file = tmp_path / "daily[1]"
    stop_a_backup(source, file, SIGKILL, has_unnamed_files=False)
    assert len(list(tmp_path.iterdir())) == 1
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    with Client(source.address) as client:
        client.backup(file)
    assert list(tmp_path.iterdir()) == [file]
    assert file.stat().st_mode == saved.stat().st_mode


def test_a_backup_replaces_no_other_kind_of_file_and_is_private(source, saved, tmp_path):
    (tmp_path / "photo").write_bytes(png(pattern(0)))
    with Client(source.address) as client, pytest.raises(AlreadyExists, match="not a texsim"):
        client.backup(tmp_path / "photo")
    assert (tmp_path / "photo").read_bytes() == png(pattern(0))
    assert os.name != "posix" or saved.stat().st_mode & 0o077 == 0


def test_a_damaged_or_truncated_file_restores_nothing(saved, fresh, tmp_path):
    whole = saved.read_bytes()
    places = [*range(0, 60, 3), *range(60, len(whole), len(whole) // 12), len(whole) - 36, -1]
    for place in places:
        flipped = bytearray(whole)
        flipped[place] ^= 0x10
        for content in (whole[:place], bytes(flipped)):
            with pytest.raises(InvalidArgument, match=r"damaged|not a texsim backup"):
                restore(fresh, content, tmp_path)
    with pytest.raises(InvalidArgument, match="after its end"):
        restore(fresh, whole + whole, tmp_path)
    assert_empty(fresh)


def test_a_newer_format_is_refused(saved, fresh, tmp_path):
    newer = rewritten(saved, lambda part: dataclasses.replace(part, format=9 * part.format))
    with pytest.raises(FailedPrecondition, match="upgrade texsim"):
        restore(fresh, newer, tmp_path)
    assert_empty(fresh)


def test_an_interrupted_restore_is_never_visible(saved, fresh):
    store, stalled = fresh.service.store, threading.Event()

    def requests():
        yield request("Restore", content=saved.read_bytes()[:-1])
        stalled.wait()

    with Client(fresh.address) as client:
        call = client._stubs[0]["Restore"].future(requests())
        until(lambda: store._db.value("SELECT count(*) FROM textures") >= 42)
        fresh.service.collections.tidy()  # as another replica does when it starts
        assert store._db.value("SELECT count(*) FROM textures") == 42
        assert list(client.list_collections()) == []
        call.cancel()
        stalled.set()
        until(lambda: not store.record_kinds(SERVER))
    assert_empty(fresh)


def with_settings(change):
    def apply(part):
        if part.config is None:
            return part
        config = json.loads(part.config)
        change(config)
        return dataclasses.replace(part, config=json.dumps(config).encode())

    return apply


def test_names_in_the_file_never_become_paths(saved, fresh, tmp_path):
    outside = str(tmp_path / "outside")
    for field in ("identity", "supplied_as"):
        change = with_settings(lambda c, field=field: c["features"][0].update({field: outside}))
        with pytest.raises(InvalidArgument, match="not a digest"):
            restore(fresh, rewritten(saved, change), tmp_path)
    change = with_settings(lambda config: config.update(scope=outside, name=outside))
    assert list(restore(fresh, rewritten(saved, change), tmp_path)) == ["images", "vectors"]
    assert not (tmp_path / "outside").exists()


def test_any_file_with_sound_checksums_is_refused_or_searchable(saved, fresh, tmp_path):
    junk = st.one_of(st.integers(-1, 2**40), st.text(max_size=5), st.booleans(), st.none())

    def mutated(data, part):
        if part.config and data.draw(st.booleans()):
            config = json.loads(part.config)
            target = data.draw(st.sampled_from([config, *config["features"]]))
            target[data.draw(st.sampled_from(sorted(target)))] = data.draw(junk)
            return dataclasses.replace(part, config=json.dumps(config).encode())
        if part.textures and data.draw(st.integers(0, 3)) == 0:
            first, *rest = part.textures
            changes = [
                {"key": data.draw(st.integers(-5, 5))},
                {"id": data.draw(st.text(max_size=3))},
                {"vectors": dict.fromkeys(first.vectors, data.draw(st.binary(max_size=40)))},
                {"vectors": dict(zip(first.vectors, [*first.vectors.values()][::-1], strict=True))},
                vars(part.textures[-1]),
            ]
            first = dataclasses.replace(first, **data.draw(st.sampled_from(changes)))
            return dataclasses.replace(part, textures=[first, *rest])
        return part

    @settings(max_examples=30)
    @given(st.data())
    def check(data):
        content = rewritten(saved, lambda p: mutated(data, p) if p.collection == "vectors" else p)
        try:
            restore(fresh, content, tmp_path, "vectors")
        except (InvalidArgument, FailedPrecondition):
            return assert_empty(fresh)
        with Client(fresh.address, collection="vectors") as client:
            for feature in client.get_collection().features:
                with suppress(InvalidArgument):  # the feature's name may be one that is never found
                    assert client.search(vector=library.ROWS[0], feature=feature.name).hits
            client.delete_collection()
        fresh.service.collections.tidy()

    check()


def test_a_backup_during_writes_has_each_texture_whole_and_none_stale(
    server, client, fresh, tmp_path
):
    def item(n, version):
        image = png(np.full((2, 2), version % 256, np.uint8))
        return Item(f"t{n}", image, {"version": str(version)}, {"v": [n, version]})

    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 2)])
    client.ingest(item(n, 0) for n in range(60))
    acknowledged, done = [0], threading.Event()

    def keep_replacing():
        while not done.is_set():
            client.ingest(item(n, acknowledged[0] + 1) for n in range(60))
            acknowledged[0] += 1

    writer = threading.Thread(target=keep_replacing)
    writer.start()
    try:
        for _ in range(3):
            oldest = acknowledged[0]
            client.backup(tmp_path / "live", client.collection)
            with Client(fresh.address, collection=client.collection) as copy:
                assert copy.restore(tmp_path / "live") == {client.collection: 60}
                for texture in copy.list_textures():
                    n, version = int(texture.id[1:]), int(texture.metadata["version"])
                    assert version >= oldest
                    assert copy.extract(query(id=texture.id)).tolist() == [n, version]
                    assert copy.get_image(texture.id) == item(n, version).image
                copy.delete_collection()
    finally:
        done.set()
        writer.join()


def test_a_backup_follows_a_retraining_and_a_deletion_that_overtake_it(tmp_path, saved, fresh):
    with (
        local_server(tmp_path / "live") as live,
        Client(live.address, collection="images") as client,
    ):
        client.restore(saved)
        chunks = BackupsApi(live.service).backup([])
        content = next(chunks).content + next(chunks).content
        client.add("late", pattern(50))
        client.wait(client.train(library.TRAINED))
        client.create_truth(
            "kinds", labels=dict(zip(library.IDS, "aaabbbcccddd", strict=True)), replace=True
        )
        expected = client.compare(query(id="wool/0"), query(id="wool/1"), feature="sdot")
        truth = client.get_truth("kinds")
        client.collection = "vectors"
        client.delete_collection()
        content += b"".join(chunk.content for chunk in chunks)
    assert list(restore(fresh, content, tmp_path)) == ["images"]
    with Client(fresh.address, collection="images") as client:
        assert client.compare(query(id="wool/0"), query(id="wool/1"), feature="sdot") == expected
        assert client.get_truth("kinds") == truth
