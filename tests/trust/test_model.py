"""Any sequence of calls and restarts leaves the server agreeing with a dictionary."""

import math
import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.servers import local_server
from texsim_client import Client, Item, Not, Outcome, SuppliedFeature, TextureUpdate
from texsim_server.collections.metadata import nfc

IDS = st.sampled_from(["a", "A", "a/b", "é", "e\u0301", "'\"\\%_", "1", "01"])
VECTORS = st.tuples(st.integers(0, 2), st.integers(0, 2))
KINDS = st.sampled_from(["", "1", "01", '"', "null"])
METADATA = st.dictionaries(st.sampled_from(["kind", "$.x"]), KINDS)


class Library(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.model = {}
        self.start()
        self.client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 2)])

    def start(self):
        self.server = local_server(self.folder / "data")
        self.client = Client(self.server.address)

    def stop(self):
        self.client.close()
        self.server.close()

    def teardown(self):
        self.stop()
        shutil.rmtree(self.folder)

    @rule(textures=st.lists(st.tuples(IDS, VECTORS, METADATA), max_size=5))
    def ingest(self, textures):
        results = self.client.ingest(Item(id, None, m, {"v": v}) for id, v, m in textures)
        for (id, *content), result in zip(textures, results, strict=True):
            old, self.model[nfc(id)] = self.model.get(nfc(id)), content
            changed = Outcome.CREATED if old is None else Outcome.REPLACED
            assert result.outcome is (Outcome.UNCHANGED if old == content else changed)

    @rule(updates=st.lists(st.tuples(IDS, METADATA, st.none() | IDS), max_size=4))
    def retag_and_rename(self, updates):
        sent = (TextureUpdate(id, metadata, new_id=new_id) for id, metadata, new_id in updates)
        for (id, added, new_id), result in zip(
            updates, self.client.update_textures(sent), strict=True
        ):
            id, new_id = nfc(id), nfc(new_id or id)
            is_possible = id in self.model and (new_id == id or new_id not in self.model)
            assert (result.error is None) == is_possible
            if is_possible:
                vector, metadata = self.model.pop(id)
                self.model[new_id] = [vector, metadata | added]

    @rule(ids=st.lists(IDS, max_size=3))
    def delete(self, ids):
        deleted = [result.outcome is Outcome.DELETED for result in self.client.delete_textures(ids)]
        assert deleted == [self.model.pop(nfc(id), None) is not None for id in ids]

    @rule(probe=VECTORS, n=st.integers(1, 9), kind=KINDS, negate=st.booleans())
    def search_where(self, probe, n, kind, negate):
        where = {"kind": Not(kind) if negate else kind}
        ids = [id for id, (_, meta) in self.model.items() if (meta.get("kind") == kind) != negate]
        self.assert_nearest(self.client.search(vector=probe, n=n, where=where), probe, ids, n)

    @rule(id=IDS, n=st.integers(1, 9))
    def search_by_id(self, id, n):
        if stored := self.model.get(nfc(id)):
            others = self.model.keys() - {nfc(id)}
            self.assert_nearest(self.client.search(id=id, n=n), stored[0], others, n)

    @rule(cache=st.sampled_from(["kept", "deleted", "stale"]))
    def restart(self, cache):
        self.stop()
        indexes, spare = self.folder / "data" / "indexes", self.folder / "spare"
        indexes.mkdir(exist_ok=True)
        spare.mkdir(exist_ok=True)
        if cache == "deleted":
            shutil.rmtree(indexes)
        elif cache == "stale":  # as it was at an earlier restart
            moved = indexes.rename(self.folder / "moved")
            spare.rename(indexes)
            moved.rename(spare)
        self.start()

    @rule()
    def go_through_a_backup(self):
        self.client.backup(self.folder / "backup")
        self.client.delete_collection()
        self.client.restore(self.folder / "backup")

    @invariant()
    def has_the_same_textures(self):
        listed = [(texture.id, texture.metadata) for texture in self.client.list_textures()]
        assert listed == [(id, self.model[id][1]) for id in sorted(self.model)]
        assert self.client.get_collection().texture_count == len(self.model)
        self.assert_nearest(self.client.search(vector=(0, 1), n=99), (0, 1), self.model, 99)

    def assert_nearest(self, result, probe, ids, n):
        expected = sorted((round(math.dist(probe, self.model[id][0]), 4), id) for id in ids)[:n]
        assert [(round(hit.distance, 4), hit.id) for hit in result.hits] == expected
        assert all(hit.metadata == self.model[hit.id][1] for hit in result.hits)


TestLibrary = Library.TestCase
TestLibrary.settings = settings(max_examples=12, stateful_step_count=30)
