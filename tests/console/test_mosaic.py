import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from tests.console.sites import stock
from texsim_client import Item, SuppliedFeature
from texsim_server.browsing.mosaic import MAX_TILES, grid_order


@given(st.integers(0, 20), st.integers(1, 6), st.integers(1, 4))
def test_every_item_gets_one_cell_even_with_ties(count, columns, levels):
    points = np.random.default_rng(count).integers(levels, size=(count, 2))
    assert sorted(grid_order(cdist(points, points), columns)) == list(range(count))


def test_a_shuffled_lattice_is_laid_out_nearly_flat():
    lattice = np.random.default_rng(0).permutation(np.indices((8, 16)).reshape(2, -1).T)
    laid = lattice[grid_order(cdist(lattice, lattice), 16)].reshape(8, 16, 2)
    for axis in (0, 1):  # the best is 1, and chance is 6.3
        assert np.linalg.norm(np.diff(laid, axis=axis), axis=2).mean() < 1.5


def test_a_large_collection_is_sampled_or_mapped_around_one_texture(api, client):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 2)])
    client.ingest(Item(str(n), vectors={"v": [n, 0]}) for n in range(1000))
    sample = {int(id) for id in api.get("map").json()["ids"]}
    assert len(sample) == MAX_TILES
    assert abs(np.mean(list(sample)) - 500) < 50
    assert sorted(map(int, api.get("map?around=0").json()["ids"])) == list(range(MAX_TILES))


def test_a_map_takes_a_mix_of_features(api, client):
    client.create_collection(supplied=[SuppliedFeature(name, "euclidean", 1) for name in "xy"])
    places = {f"{x} {y}": {"x": [x], "y": [y]} for x in range(8) for y in range(8)}
    client.ingest(Item(id, vectors=vectors) for id, vectors in places.items())

    def steps(mosaic):
        laid = np.array([id.split() for id in mosaic.ids[:60]], int).reshape(5, 12, 2)
        return np.abs(np.diff(laid, axis=1)).mean(axis=(0, 1))

    mixed = client.get_map(feature={"x": 1, "y": 1})
    assert steps(mixed).max() < 1.5 < steps(client.get_map(feature="x"))[1]
    assert api.get("map?feature=x&feature=y").json()["ids"] == mixed.ids


def test_an_empty_collection_has_an_empty_map(api, client):
    stock(client, 0)
    assert api.get("map").json()["ids"] == []
