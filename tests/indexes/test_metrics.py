import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel

from tests.indexes import naive
from texsim_indexes import Index, distance
from texsim_numerics.vectors import SparseVector

every_form = pytest.mark.parametrize(
    ("metric", "sparse"), [(metric, sparse) for metric in naive.METRICS for sparse in (False, True)]
)


@every_form
def test_the_matrix_agrees_with_outside_libraries(tmp_path, metric, sparse):
    rows = naive.histograms(300, 700, seed=1, draws=900)
    index = Index(tmp_path, metric)
    index.add(np.arange(300), naive.shaped(rows, sparse))
    keys = np.random.default_rng(0).permutation(300)
    wide = rows[keys].astype(np.float64)
    expected = cdist(wide, wide) if metric == "euclidean" else -additive_chi2_kernel(wide) / 2
    np.testing.assert_allclose(index.distances(keys), expected, rtol=2e-9)


@every_form
def test_every_route_gives_the_same_number(tmp_path, metric, sparse):
    vectors = naive.shaped(naive.histograms(20, 600, seed=2, draws=500), sparse)
    index = Index(tmp_path, metric)
    index.add(np.arange(20), vectors)
    matrix = index.distances(np.arange(20))
    for i, found in enumerate(index.search(vectors, 20)):
        assert found.distances[0] == 0
        assert found.distances.tolist() == matrix[i, found.keys].tolist()
        assert found.distances.tolist() == [
            distance(vectors[key], vectors[i], metric) for key in found.keys
        ]


@every_form
@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([3e38, 3e38, 0], [2e38, 0, 3e38]),
        ([1e-44, 0, 3e-44], [0, 0, 1e-44]),
        ([1e30, 1, 0], [1e30, 0, 0]),
        ([0, 0, 0], [0, 2, 0]),
        ([0, 0, 0], [0, 0, 0]),
    ],
)
def test_extreme_values_keep_their_digits(metric, sparse, a, b):
    rows = np.array([a, b], np.float32)
    first, second = naive.shaped(rows, sparse)
    expected = pytest.approx(naive.distances(*rows, metric), rel=2e-9, abs=0)
    assert distance(first, second, metric) == distance(second, first, metric) == expected


def test_dense_and_sparse_vectors_can_be_compared():
    dense, sparse = np.float32([1, 0, 3]), SparseVector.from_dense(np.float32([0, 0, 1]))
    assert distance(dense, sparse, "chi-square") == distance(sparse, dense, "chi-square") == 1


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("length", [40, 700])
def test_cosine_agrees_with_scipy_whatever_the_lengths_of_the_vectors(tmp_path, sparse, length):
    random = np.random.default_rng(0)
    rows = (random.normal(size=(60, length)) * 10.0 ** random.integers(-30, 30, (60, 1))).astype(
        "f"
    )
    vectors, index = naive.shaped(rows, sparse), Index(tmp_path, "cosine")
    index.add(np.arange(60), vectors)
    expected = cdist(rows, rows, "cosine")
    np.testing.assert_allclose(index.distances(np.arange(60)), expected, atol=1e-7)
    for query in (vectors[7], index.snapshot().vector(7)):
        (found,) = index.search([query], 5)
        assert found.keys.tolist() == expected[7].argsort()[:5].tolist()
        assert found.distances.tolist() == [
            distance(vectors[7], vectors[key], "cosine") for key in found.keys
        ]
        assert found.distances[0] == 0


@pytest.mark.parametrize("sparse", [False, True])
def test_cosine_refuses_a_vector_of_zeros(sparse):
    with pytest.raises(ValueError, match="vector of zeros"):
        distance(*naive.shaped(np.float32([[1, 0], [0, 0]]), sparse), "cosine")


@pytest.mark.parametrize("metric", ["chi2", "Euclidean", "", None])
def test_an_unknown_metric_is_refused(tmp_path, metric):
    with pytest.raises(ValueError, match="use one of chi-square, euclidean, cosine"):
        distance(np.float32([1]), np.float32([2]), metric)
    with pytest.raises(ValueError, match="unknown metric"):
        Index(tmp_path, metric)
