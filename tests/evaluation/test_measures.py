import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from tests.evaluation.naive_measures import g_and_m_of_lists, g_and_m_of_matrices
from texsim_evaluation import (
    Judgements,
    g_and_m,
    pair_of_pairs_agreement,
    query_scores,
    read_judgements,
    trial_agreement,
)
from texsim_evaluation.measures import measure_names
from texsim_evaluation.measures.trials import majority

WORKED_EXAMPLES = [
    (
        [3, 220, 327, 85, 22, 81, 188, 13, 278, 231, 148],
        [3, 81, 251, 132, 308, 64, 8, 317, 73, 22, 70],
        (0.1455, 0.0640),
    ),
    (
        [131, 26, 214, 18, 25, 212, 135, 252, 125, 211, 165],
        [131, 24, 28, 65, 212, 29, 165, 12, 122, 72, 130],
        (0.1273, 0.0585),
    ),
]
seeds = st.integers(0, 2**32 - 1)


def sparse_truth(random, count=30):
    """Four levels of likeness, mostly none; every query has something alike."""
    similarity = random.choice([0, 0.25, 0.5, 1], (count, count), p=[0.7, 0.1, 0.1, 0.1])
    similarity[np.arange(count), np.arange(count) - 1] = 0.5
    return similarity


@pytest.mark.parametrize(("people", "machine", "expected"), WORKED_EXAMPLES)
def test_the_worked_examples_of_the_thesis(people, machine, expected):
    query = people[0]
    similarity, distances = np.zeros((335, 335)), np.full((1, 335), 99.0)
    similarity[query, people] = np.linspace(1, 0.5, 11)
    distances[0, machine] = np.arange(11)
    g, m = g_and_m(distances, similarity, 10, [query])
    assert (g[0], m[0]) == pytest.approx(expected, abs=5e-5)
    assert g_and_m_of_lists(people[1:], machine[1:]) == pytest.approx(expected, abs=5e-5)


@given(seeds, st.integers(3, 30), st.integers(1, 29))
def test_g_and_m_follow_their_definitions_with_machine_ties_by_position(seed, count, n):
    random, n = np.random.default_rng(seed), min(n, count - 1)
    similarity, distances = random.random((count, count)), random.integers(5, size=(count, count))
    scores = np.mean(g_and_m(distances, similarity, n), axis=1)
    assert scores == pytest.approx(g_and_m_of_matrices(distances, similarity, n))


def test_on_pertex_ties_go_by_id_as_in_the_published_figures(research_data):
    truth = read_judgements((research_data / "pertex" / "similarity.csv").read_bytes())
    distances = np.random.default_rng(0).normal(0, 0.05, (334, 334)) - truth.similarity
    for n in (10, 60):
        scores = np.mean(g_and_m(distances, truth.similarity, n), axis=1)
        expected = g_and_m_of_matrices(distances, truth.similarity, n)
        assert scores == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_measures_agree_with_scipy_and_scikit_learn(seed, is_sparse):
    random, n = np.random.default_rng(seed), 5
    similarity = sparse_truth(random) if is_sparse else random.random((30, 30))
    similarity[random.random((30, 30)) < 0.1] = np.nan
    distances = random.random((30, 30))
    scores = query_scores(distances, similarity, measure_names([n]))
    for query in range(0, 30, 5):
        others = np.isfinite(similarity[query]) & (np.arange(30) != query)
        people, machine = similarity[query, others], -distances[query, others]
        relevant = (people >= np.sort(people)[-n]) & (people > people.min())
        retrieved = machine >= np.sort(machine)[-n]
        expected = {
            "precision@5": metrics.precision_score(relevant, retrieved),
            "recall@5": metrics.recall_score(relevant, retrieved),
            "map@5": metrics.average_precision_score(relevant, machine),
            "normalised-recall@5": metrics.roc_auc_score(relevant, machine),
            "ndcg@5": metrics.ndcg_score([people - people.min()], [machine], k=n),
            "spearman": stats.spearmanr(people, machine).statistic,
            "kendall": stats.kendalltau(people, machine).statistic,
            "triplets": (1 + stats.somersd(people, machine).statistic) / 2,
        }
        assert {name: scores[name][query] for name in expected} == pytest.approx(expected)


def test_normalised_precision_and_the_footrule_by_hand():
    similarity = np.tile([1, 0.9, 0.8, 0.7, 0.6, 0.5], (6, 1))
    names = ["normalised-precision@2", "footrule"]
    scores = query_scores(np.array([[0, 2, 4, 1, 3, 5]]), similarity, names, [0])
    assert scores[names[0]] == pytest.approx(1 - np.log(2 * 4 / (1 * 2)) / np.log(10))
    assert scores[names[1]] == pytest.approx(1 - (1 + 2 + 2 + 1 + 0) / 12)


@given(seeds)
def test_peoples_ties_are_no_ranking(seed):
    """Renaming the textures changes nothing, and any order within a tie is perfect."""
    random = np.random.default_rng(seed)
    similarity, distances = sparse_truth(random), random.random((30, 30))
    names, order = measure_names([3, 20]), random.permutation(30)
    renaming = np.ix_(order, order)
    scores = query_scores(distances, similarity, names)
    renamed = query_scores(distances[renaming], similarity[renaming], names)
    for name in names:
        np.testing.assert_allclose(renamed[name], scores[name][order], atol=1e-12)
    perfect = query_scores(distances / 100 - similarity, similarity, names)
    for name in ("g@3", "g@20", "m@20", "map@20", "ndcg@20", "footrule", "triplets"):
        np.testing.assert_allclose(perfect[name], 1)


def test_retrieving_tied_zeros_earns_nothing():
    similarity = np.eye(40)
    similarity[0, 39] = 0.5
    g, m = g_and_m(np.tile(np.arange(40), (40, 1)), similarity, 10)
    assert (g[0], m[0]) == (0, 0)
    assert np.isnan(g[1:]).all()


def test_a_large_tie_in_a_finely_graded_row_is_still_no_ranking():
    similarity = np.tile(np.linspace(1, 0, 200), (200, 1))
    similarity[0, 1:16] = 1
    distances = -similarity
    distances[0, 1:16] -= np.arange(15)
    assert g_and_m(distances, similarity, 10, [0]) == (1, 1)


def test_a_texture_not_compared_with_the_query_does_not_lower_its_score():
    truth = Judgements.from_pairs([("a", "b", 0.9), ("a", "c", 0.1), ("c", "d", 0.5)])
    assert g_and_m(np.array([[0, 2, 3, 1]]), truth.similarity, 1, [0]) == (1, 1)


def test_some_queries_score_as_they_do_among_all():
    distances, similarity = np.random.default_rng(0).random((2, 400, 400))
    queries = [399, 7, 350]
    every = g_and_m(distances, similarity, 10)[0][queries]
    assert (g_and_m(distances, similarity, 10, queries)[0] == every).all()
    assert (g_and_m(distances[queries], similarity, 10, queries)[0] == every).all()


def test_derived_agreement_estimates_the_share_of_concordant_pairs_of_pairs():
    similarity, noise = np.random.default_rng(0).random((2, 20, 20))
    similarity = similarity.round(1)
    distances, pairs = noise - similarity, ~np.eye(20, dtype=bool)
    exact = (1 + stats.somersd(similarity[pairs], -distances[pairs]).statistic) / 2
    assert pair_of_pairs_agreement(distances, similarity) == pytest.approx(exact, abs=0.004)


def test_each_trial_counts_once_as_most_people_answered_it():
    won, split = [[0, 1, 2, 3], [1, 0, 3, 2], [2, 3, 0, 1]], [[0, 2, 1, 3], [3, 1, 2, 0]]
    trials = majority(np.array([*won, *split, [1, 2, 0, 3], [0, 1, 1, 0]]))
    assert trials.tolist() == [[0, 1, 2, 3], [1, 2, 0, 3]]
    distances = np.abs(np.subtract.outer(*[np.array([0, 1, 5, 6])] * 2))
    np.testing.assert_equal(trial_agreement(distances, trials), [np.nan, 1])
