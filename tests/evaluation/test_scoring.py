import numpy as np
import pytest
from scipy import stats

from texsim_evaluation import JudgementError, Judgements, Scorer
from texsim_evaluation.statistics import bootstrap, holm, paired_p_value

IDS = [f"{number:02}" for number in range(60)]


@pytest.mark.parametrize("size", [50, 3000])
def test_intervals_agree_with_scipy(size):
    sample = np.random.default_rng(0).exponential(size=size)
    expected = stats.bootstrap([sample], np.mean, n_resamples=2000, method="percentile", rng=0)
    estimate = bootstrap(np.append(sample, np.nan))
    assert estimate.value == pytest.approx(sample.mean())
    assert (estimate.low, estimate.high) == pytest.approx(
        expected.confidence_interval, abs=0.3 * expected.standard_error
    )


@pytest.mark.parametrize("shift", [0, 0.4, 1])
def test_paired_tests_agree_with_scipys_exact_one(shift):
    first, noise = np.random.default_rng(1).normal(size=(2, 12))
    exact = stats.permutation_test([noise + shift], np.mean, permutation_type="samples").pvalue
    assert paired_p_value(first + noise + shift, first) == pytest.approx(exact, abs=0.03)
    assert paired_p_value(first, first) == 1


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@pytest.mark.parametrize(
    "truth",
    [
        Judgements.from_matrix(IDS, np.random.default_rng(0).random((60, 60))),
        Judgements.from_classes({id: id[0] for id in IDS}),
    ],
)
def test_chance_is_what_random_rankers_score(truth):
    scorer, random = Scorer(truth, [10]), np.random.default_rng(1)
    runs = [scorer.score(random.random((60, 60))).means() for _ in range(20)]
    means = {name: np.mean([run[name] for run in runs]) for name in scorer.measures}
    assert scorer.chance == pytest.approx(means, abs=0.02)


def test_chance_precision_is_the_share_that_is_relevant():
    scorer = Scorer(Judgements.from_classes({id: id[0] for id in IDS}), [5])
    assert scorer.chance["precision@5"] == pytest.approx(9 / 59, abs=0.01)


def test_the_leaderboard_separates_only_what_differs():
    similarity, *noises = np.random.default_rng(0).random((4, 60, 60))
    scorer = Scorer(Judgements.from_matrix(IDS, similarity))
    rankers = [
        scorer.score(k * noise - similarity) for k, noise in zip([3, 1, 1], noises, strict=True)
    ]
    poor, *twins = scorer.leaderboard(rankers)
    assert (poor.rank, poor.p_value) == (3, 0.001)
    assert max(twin.p_value or 0 for twin in twins) > 0.05


def test_trials_are_scored_by_agreement_alone():
    truth = Judgements.from_triplets([("a", "b", "c"), ("b", "a", "d"), ("d", "a", "c")])
    distances = np.abs(np.subtract.outer(np.arange(4), np.arange(4)))
    assert Scorer(truth).score(distances).means() == {"triplets": pytest.approx(2 / 3)}


def test_a_ranker_that_ties_every_trial_scores_chance():
    scorer = Scorer(Judgements.from_triplets([("a", "b", "c")]))
    assert scorer.score(np.zeros((3, 3))).means() == scorer.chance


def test_what_cannot_be_scored_is_refused():
    triplets = Judgements.from_triplets([("a", "b", "c"), ("a", "c", "d")])
    with pytest.raises(JudgementError, match="prefer no texture"):
        Scorer(triplets.subset("bcd"))
    with pytest.raises(JudgementError, match="prefer no texture"):
        Scorer(Judgements.from_classes({"a": "1", "b": "2", "c": "3"}))
    with pytest.raises(JudgementError, match="are ranked"):
        Scorer(Judgements.from_triplets([("a", "b", "c")])).score(np.zeros((2, 2)))
