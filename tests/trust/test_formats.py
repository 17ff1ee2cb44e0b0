"""Stores and backups written by earlier versions, which every later one must open."""

import json
import shutil

import numpy as np
import pytest

from tests.servers import local_server
from tests.trust import library
from tests.trust.make_format import CURRENT, FORMATS, history
from texsim_client import Client
from texsim_indexes import distance
from texsim_server.service import STORE_FILE


def test_the_current_formats_have_a_fixture():
    assert CURRENT.is_dir(), "run: python -m tests.trust.make_format"


@pytest.mark.parametrize("kind", ["store", "backup"])
@pytest.mark.parametrize("fixture", sorted(FORMATS.glob("store-*")), ids=lambda path: path.name)
def test_an_earlier_version_is_read_whole(tmp_path, fixture, kind):
    if kind == "store":
        shutil.copy(fixture / STORE_FILE, tmp_path)
    with local_server(tmp_path) as server, Client(server.address, collection="images") as client:
        if kind == "backup":
            client.restore(fixture / "backup")
        assert history(server.address) == json.loads((fixture / "history.json").read_text())

        assert [each.id for each in client.list_textures()] == sorted(library.IDS)
        features = client.get_collection().features
        assert [feature.trained for feature in features] == [False, True]
        for feature in features:
            options = {"feature": feature.name, "where": {"kind": "écorce"}}
            hits = client.search(client.get_image("écorce/2"), **options).hits
            assert (len(hits), hits[0].id) == (6, "écorce/2")
            assert hits[0].distance < hits[1].distance / 10  # another processor may round otherwise
        assert len(client.evaluate("kinds").results) == 2

        client.collection = "vectors"
        for name, metric in [("dense", "euclidean"), ("sparse", "chi-square")]:
            hits = client.search(vector=np.ones(8), feature=name, n=99).hits
            rows = enumerate(library.ROWS)
            expected = {f"row{n}": distance(np.ones(8), row, metric) for n, row in rows}
            assert {hit.id: hit.distance for hit in hits} == pytest.approx(expected)
