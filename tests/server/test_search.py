import threading

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import additive_chi2_kernel

from tests.servers import pattern
from texsim_client import (
    Client,
    FailedPrecondition,
    InvalidArgument,
    Item,
    Not,
    NotFound,
    SuppliedFeature,
    Vector,
    query,
)
from texsim_features import SparseVector, extract

COUNT = 120
IDS = [f"t{n:03}" for n in range(COUNT)]
RANDOM = np.random.default_rng(5)
POINTS = RANDOM.normal(size=(COUNT, 6)).astype(np.float32) * 1000
HISTOGRAMS = (RANDOM.random((COUNT, 40)) * (RANDOM.random((COUNT, 40)) < 0.4)).astype(np.float32)
DISTANCES = {
    "point": cdist(POINTS, POINTS),
    "dense": -0.5 * additive_chi2_kernel(HISTOGRAMS.astype(float)),
    "sparse": -0.5 * additive_chi2_kernel(HISTOGRAMS.astype(float)),
}


def metadata(n):
    return {"third": str(n % 3), **({"rare": "yes"} if n % 17 == 0 else {})}


@pytest.fixture(scope="module")
def vectors(server):
    with Client(server.address, collection="vectors") as client:
        client.create_collection(
            supplied=[
                SuppliedFeature("point", "euclidean", 6),
                SuppliedFeature("dense", "chi-square", 40),
                SuppliedFeature("sparse", "chi-square", 40, sparse=True),
            ]
        )
        client.ingest(
            Item(id, None, metadata(n), {"point": POINTS[n], "dense": row, "sparse": row})
            for n, (id, row) in enumerate(zip(IDS, HISTOGRAMS, strict=True))
        )
        yield client


def assert_ranked(result, distances, allowed, n=10):
    expected = sorted(allowed, key=distances.__getitem__)[:n]
    assert [hit.id for hit in result.hits] == [IDS[place] for place in expected]
    found = [hit.distance for hit in result.hits]
    assert found == pytest.approx(distances[expected], rel=1e-5, abs=1e-9)
    assert result.exact


@pytest.mark.parametrize("feature", DISTANCES)
def test_a_search_by_id_is_brute_force_without_that_texture(vectors, feature):
    assert_ranked(
        vectors.search(id="t000", feature=feature), DISTANCES[feature][0], range(1, COUNT)
    )
    distance = vectors.compare(query(id="t000"), query(id="t007"), feature=feature)
    assert distance == pytest.approx(DISTANCES[feature][0, 7], rel=1e-5)


@pytest.mark.parametrize("feature", ["dense", "sparse"])
def test_a_vector_may_be_sent_dense_or_sparse(vectors, feature):
    row = HISTOGRAMS[4]
    stored = vectors.extract(query(id="t004"), feature=feature)
    np.testing.assert_array_equal(stored, row)
    for vector in (row, row.tolist(), SparseVector.from_dense(row), stored):
        result = vectors.search(vector=vector, feature=feature)
        assert_ranked(result, DISTANCES[feature][4], range(COUNT))


@pytest.mark.parametrize(
    ("vector", "cause"),
    [
        ([1.0] * 39, "length 39"),
        ([-1.0] * 40, "negative"),
        ([float("nan")] * 40, "finite"),
        (Vector(bytes(8), 40, (7).to_bytes(4, "little") * 2), "ascend"),
        (Vector(bytes(4), 40, (40).to_bytes(4, "little")), "ascend"),
        (Vector(bytes(7), 40), "4 bytes"),
    ],
)
def test_a_bad_vector_is_refused(vectors, vector, cause):
    with pytest.raises(InvalidArgument, match=cause):
        vectors.search(vector=vector, feature="sparse")


@pytest.mark.parametrize(
    ("where", "allows"),
    [
        ({"third": "1"}, lambda n: n % 3 == 1),
        ({"third": ["0", "2"]}, lambda n: n % 3 != 1),
        ({"rare": Not("yes")}, lambda n: n % 17),
        ({"rare": "yes", "third": Not(["0"])}, lambda n: n % 17 == 0 and n % 3),
        ({"rare": "yes", "third": "2"}, lambda n: n % 17 == 0 and n % 3 == 2),
        ({"colour": "red"}, lambda n: False),
    ],
)
def test_filters_apply_inside_the_search(vectors, where, allows):
    result = vectors.search(id="t001", where=where)
    assert_ranked(result, DISTANCES["point"][1], [n for n in range(COUNT) if n != 1 and allows(n)])
    assert all(hit.metadata == metadata(IDS.index(hit.id)) for hit in result.hits)


def test_a_filter_follows_changes_of_metadata(client):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)])
    for kinds in ("xxy", "yxx", "xxy"):
        client.ingest(Item(f"{n}", None, {"kind": kinds[n]}, {"v": [n]}) for n in range(3))
        hits = client.search(vector=[0], where={"kind": "x"}).hits
        assert [hit.id for hit in hits] == [f"{n}" for n in range(3) if kinds[n] == "x"]


@pytest.mark.parametrize("n", [1, 10, 200])
def test_weighted_features_count_by_their_typical_distance(vectors, n):
    point, dense = (DISTANCES[name] for name in ("point", "dense"))
    typical = dense.sum() / (COUNT * (COUNT - 1))
    expected = 0.75 * point[2] / pdist(POINTS).mean() + 0.25 * dense[2] / typical
    result = vectors.search(id="t002", feature={"point": 3, "dense": 1}, n=n)
    assert_ranked(result, expected, [place for place in range(COUNT) if place != 2], n)


def test_a_bad_query_does_not_fail_its_batch(vectors):
    good, missing, other = vectors.search_batch(
        [query(id="t003"), query(id="nobody"), query(vector=POINTS[9])]
    )
    assert (good, other) == (vectors.search(id="t003"), vectors.search(vector=POINTS[9]))
    assert missing.error.code == "NOT_FOUND"


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"id": "nobody"}, NotFound, "no texture 'nobody'"),
        ({"id": "t000", "n": 0}, InvalidArgument, "n must be"),
        ({"id": "t000", "n": 1001}, InvalidArgument, "n must be"),
        ({"id": "t000", "feature": "nonsense"}, InvalidArgument, "unknown feature 'nonsense'"),
        ({"id": "t000", "feature": "mrsar"}, FailedPrecondition, "no feature mrsar"),
        ({"id": "t000", "feature": {"point": -1}}, InvalidArgument, "weights"),
        ({"image": pattern(0)}, InvalidArgument, "cannot compute point"),
        ({}, InvalidArgument, "exactly one"),
    ],
)
def test_a_bad_search_gets_its_status_and_cause(vectors, arguments, error, cause):
    with pytest.raises(error, match=cause):
        vectors.search(**arguments)


def test_ties_come_in_order_of_id(client):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 2)])
    client.ingest(Item(id, vectors={"v": [1, 1]}) for id in reversed(IDS))
    assert [hit.id for hit in client.search(id="t001", n=3).hits] == ["t000", "t002", "t003"]


def test_a_region_is_the_cropped_image(client):
    client.create_collection("lbp-basic", size=64)
    client.ingest(Item(f"{n}", pattern(n)) for n in range(5))
    both = np.hstack([pattern(1), pattern(3)])
    client.add("both", both)
    right = (0.5, 0, 0.5, 1)
    assert client.search(both, region=right) == client.search(pattern(3))
    hits = client.search(id="both", region=right).hits
    assert (hits[0].id, hits[0].distance, len(hits)) == ("3", 0, 5)
    np.testing.assert_array_equal(client.extract(both), extract(both, "lbp-basic", 64))
    with pytest.raises(InvalidArgument, match="fractions"):
        client.search(both, region=(10, 10, 20, 20))
    with pytest.raises(InvalidArgument, match="image"):
        client.search(b"not a picture")


def test_searches_are_whole_while_textures_are_replaced_and_deleted(client):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)])
    client.ingest(Item(f"{n}", vectors={"v": [n]}) for n in range(10))

    def churn():
        for turn in range(60):
            client.ingest(Item(f"{n}", vectors={"v": [n + turn % 7 / 10]}) for n in range(10))
            client.ingest([Item("passing", vectors={"v": [100]})])
            client.delete_textures(["passing"])

    writer = threading.Thread(target=churn)
    writer.start()
    while writer.is_alive():
        assert [hit.id for hit in client.search(id="0", n=9).hits] == list("123456789")
    writer.join()
