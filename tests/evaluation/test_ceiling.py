import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.evaluation.files import text
from texsim_evaluation import Judgements, Scorer, read_judgements

POINTS = np.random.default_rng(0).random((30, 2))
DISTANCES = cdist(POINTS, POINTS)
PAIRS = np.argwhere(np.tri(30, k=-1))


def ratings(noise, people=8):
    """Synthetic participants, who each rate every pair."""
    random = np.random.default_rng(1)
    rows = [
        (person, a, b, DISTANCES[a, b] + noise * random.normal())
        for person in range(people)
        for a, b in PAIRS
    ]
    truth = read_judgements(text([("participant", "a", "b", "distance"), *rows]))
    return truth.subset(map(str, range(30)))


def test_the_ceiling_falls_from_one_to_chance_as_people_grow_noisy():
    exact, noisy, random = (Scorer(ratings(noise), [5]) for noise in (0, 0.3, 1000))
    assert exact.ceiling["g@5"] == pytest.approx(1)
    assert noisy.chance["g@5"] + 0.1 < noisy.ceiling["g@5"] < noisy.score(DISTANCES).means()["g@5"]
    assert random.ceiling["g@5"] == pytest.approx(random.chance["g@5"], abs=0.04)
    assert random.ceiling.keys() == random.chance.keys()


def test_two_peoples_ceiling_on_trials_is_how_often_they_agree():
    trials = [("x", str(n), str(n + 1)) for n in range(100)]
    second = [(x, b, a) if int(a) < 30 else (x, a, b) for x, a, b in trials]
    truth = Judgements.from_triplets(trials + second, ["ann"] * 100 + ["bo"] * 100)
    assert Scorer(truth).ceiling == {"triplets": pytest.approx(0.7)}
    votes = Judgements.from_triplets(trials + second)
    assert Scorer(votes).ceiling["triplets"] == pytest.approx(0.7, abs=0.05)


def test_those_who_group_alike_reach_one():
    groups = ["abc", "def"]
    assert Scorer(Judgements.from_groupings([groups] * 4), [2]).ceiling["g@2"] == 1


def test_there_is_no_ceiling_where_nothing_was_judged_twice():
    apart = [("participant", "a", "b", "distance")]
    apart += [(n % 4, a, b, DISTANCES[a, b]) for n, (a, b) in enumerate(PAIRS)]
    assert Scorer(read_judgements(text(apart))).ceiling == {}
    assert Scorer(ratings(0.1, people=1)).ceiling == {}
    assert Scorer(Judgements.from_triplets(["xyz", "yzx"], ["ann", "bo"])).ceiling == {}
