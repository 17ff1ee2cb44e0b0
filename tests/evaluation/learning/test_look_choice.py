"""The rule that chooses the weights of `look`, and the protocols that it goes by."""

import numpy as np

from benchmarks.libraries.choosing import GOALS, GRID, best, choose_without
from benchmarks.libraries.folds import Fold
from benchmarks.libraries.scores import comes_first
from texsim_evaluation.learning.look.building import WEIGHTS, with_shares
from texsim_features.look.feature import shipped_model

FLOORS, TARGETS = np.array([(goal.floor, goal.target) for goal in GOALS.values()]).T


def test_the_shipped_model_has_weights_from_the_grid():
    assert WEIGHTS in GRID
    for name, value in with_shares({}, WEIGHTS).items():
        assert shipped_model()[name] == value


def test_one_high_row_does_not_pay_for_a_missed_floor():
    even, lopsided = np.full((2, len(GOALS)), 0.1)
    lopsided[:2] = -0.1, 1
    assert best(FLOORS + np.stack([lopsided, even]) * (TARGETS - FLOORS)) == 1


def test_the_choice_for_a_fold_uses_neither_its_scores_nor_a_model_that_saw_it():
    def scored(unseen):
        """The first design wins by far on fold 2, and the second by a little elsewhere."""
        assert 2 in unseen
        means = {fold: [10 * TARGETS if fold == 2 else FLOORS, TARGETS] for fold in unseen}
        return {fold: np.dstack([rows, np.ones_like(rows)]) for fold, rows in means.items()}

    assert choose_without(2, scored) == 1


def test_only_unseen_textures_are_queries_and_in_a_new_collection_rivals():
    vectors = {"first": np.array([[0.0], [1], [5]]), "second": np.array([[0.0], [0.1], [5]])}.get
    fold = Fold({"first": np.array([False, True, True])}, vectors, vectors, vectors)
    assert comes_first(fold, "second", "first").tolist() == [False, True]
    assert comes_first(fold, "second", "first", among_unseen=True).tolist() == [True, True]
