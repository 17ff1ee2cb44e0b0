import numpy as np
import pytest

from tests.evaluation.files import assert_same
from texsim_evaluation import JudgementError, Judgements, match_ids

nan = np.nan


def test_co_occurrence_counts_only_those_who_saw_both():
    truth = Judgements.from_groupings([[["a", "b"], ["c"]], [["a"], ["b"]], [["c", "d"]]])
    expected = [[1, 0.5, 0, nan], [0.5, 1, 0, nan], [0, 0, 1, 1], [nan, nan, 1, 1]]
    np.testing.assert_equal(truth.similarity, expected)
    with pytest.raises(JudgementError, match="'a' in two groups"):
        Judgements.from_groupings([[["a", "b"], ["a"]]])


def test_repeated_ratings_are_averaged_whichever_way_round():
    truth = Judgements.from_pairs([("a", "b", 2), ("b", "a", 4), ("b", "c", 6)], "distance")
    np.testing.assert_equal(truth.similarity[1], [0.5, 1, 0])


def test_ranked_lists_merge_by_mean_rank_and_unlisted_textures_come_last():
    lists = [("q", {"a": 1, "b": 2, "c": 3}), ("q", {"b": 1, "c": 2, "a": 3}), ("d", {"q": 1})]
    truth = Judgements.from_rankings(lists)
    a, b, c, d, _ = truth.similarity[truth.ids.index("q")]
    assert b > a > c > d == 0
    assert np.isnan(truth.similarity[0, 1:]).all()


def test_trials_give_a_similarity_and_a_subset_forgets_the_rest():
    truth = Judgements.from_triplets([("a", "b", "c"), ("a", "c", "d")])
    assert truth.similarity[0, 1] > truth.similarity[0, 2] > truth.similarity[0, 3]
    subset = truth.subset(["a", "b", "c"])
    assert subset.trials.tolist() == [[0, 1, 0, 2]]
    alone = Judgements.from_triplets([("a", "b", "c")])
    np.testing.assert_equal(subset.similarity, alone.similarity)


def test_bytes_round_trip():
    truth = Judgements.from_pair_of_pairs([("é", "b", "c", "d")])
    assert_same(Judgements.from_bytes(truth.to_bytes()), truth)


@pytest.mark.parametrize(
    ("written", "available", "meant"),
    [
        ("7", ["007", "070"], "007"),
        ("007.PNG", ["7", "70"], "7"),
        ("7.0", ["007"], "007"),
        ("1.200e+01", ["012"], "012"),
        ("007.png", ["7", "007"], "007"),
        ("Brick_7", ["brick_007"], "brick_007"),
        ("brick", ["walls/brick", "walls/stone"], "walls/brick"),
        ("C:\\study\\walls\\brick.jpg", ["walls/brick", "brick"], "walls/brick"),
        ("cafe\u0301", ["caf\u00e9"], "caf\u00e9"),
    ],
)
def test_ids_match_as_people_write_them(written, available, meant):
    assert match_ids([written], available) == [meant]


@pytest.mark.parametrize(
    ("written", "available", "cause"),
    [
        (["7"], ["07", "007"], "'7' is ambiguous: it could mean '007', '07'"),
        (["a"], ["x/a", "y/a"], "'a' is ambiguous"),
        (["wood/a"], ["stone/a"], "no texture has the id 'wood/a'"),
        (["1.05"], ["1.5"], "no texture has"),
        (["7", "007"], ["007"], "all mean the texture '007'"),
    ],
)
def test_a_doubtful_id_is_named(written, available, cause):
    with pytest.raises(JudgementError, match=cause):
        match_ids(written, available)


@pytest.mark.parametrize("available", [["0", "1", "2", "3"], ["brick", "grass", "wood"]])
def test_row_numbers_are_not_guessed_to_be_ids(available):
    with pytest.raises(JudgementError, match="no ids"):
        Judgements(("1", "2", "3"), np.eye(3), numbered=True).matched_to(available)
