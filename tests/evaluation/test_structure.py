import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import floyd_warshall
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import KernelPCA

from texsim_evaluation import Judgements, read_judgements
from texsim_evaluation.structure import Isomap, clusters

POINTS = np.random.default_rng(0).random((50, 3))
DISTANCES = cdist(POINTS, POINTS) / 2
IDS = [str(number) for number in range(50)]


def test_isomap_agrees_with_scikit_learn():
    near = DISTANCES < 0.25
    paths = floyd_warshall(csr_array(DISTANCES * near))
    expected = KernelPCA(3, kernel="precomputed").fit_transform(-0.5 * paths**2)
    isomap = Isomap.of(Judgements.from_matrix(IDS, (1 - DISTANCES) * near), 3)
    np.testing.assert_allclose(pdist(isomap.coordinates), pdist(expected))


def test_isomap_completes_the_procedural_texture_dataset(research_data):
    grouping = read_judgements((research_data / "ptd" / "grouping.csv").read_bytes())
    assert (len(grouping), grouping.numbered) == (450, True)
    isomap = Isomap.of(grouping)
    assert isomap.correlation() == pytest.approx(0.89, abs=0.01)
    variances = isomap.residual_variances()
    assert len(variances) == 8
    assert variances[-1] < variances[3] < variances[0]
    assert np.mean(isomap.completed().similarity == 0) < 0.001


def test_groups_that_nothing_joins_stay_apart_and_their_ties_stay_ties():
    classes = Judgements.from_classes({id: str(int(id) % 3) for id in IDS[:9]})
    np.testing.assert_allclose(
        Isomap.of(classes).completed().similarity, classes.similarity, atol=1e-6
    )


def test_clusters_agree_with_scikit_learn():
    model = AgglomerativeClustering(4, metric="precomputed", linkage="average")
    labels = model.fit_predict(DISTANCES)
    expected = {frozenset(np.array(IDS)[labels == label]) for label in range(4)}
    found = clusters(Judgements.from_matrix(IDS, DISTANCES, "distance"), 4)
    assert set(map(frozenset, found)) == expected


@pytest.mark.parametrize("as_matrix", [False, True])
def test_a_chain_of_top_ratings_does_not_collapse(as_matrix):
    ratings = [(str(a), str(b), max(10 - (b - a), 1)) for b in range(20) for a in range(b)]
    truth = Judgements.from_pairs(ratings).subset(IDS[:20])
    if as_matrix:
        truth = Judgements.from_matrix(truth.ids, truth.similarity)
    completed = Isomap.of(truth).completed().similarity
    assert (np.diff(completed[0, :9]) < -0.05).all()
    assert completed.diagonal(1).max() < 0.95


def test_textures_that_everyone_grouped_together_stay_at_one_point():
    shares = Judgements.from_groupings([["abc", "de"], ["ab", "cd", "e"]])
    for truth in (shares, Judgements.from_matrix(shares.ids, shares.similarity)):
        assert Isomap.of(truth).paths[:4].tolist() == [0, 0.5, 1, 1.5]
