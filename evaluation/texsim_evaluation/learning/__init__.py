"""Fits rankers to judgements, and scores them only on textures they have not seen."""

from texsim_evaluation.learning.held_out import HeldOut, held_out_distances
from texsim_evaluation.learning.training import TrainedRanker, train_ranker

__all__ = ["HeldOut", "TrainedRanker", "held_out_distances", "train_ranker"]
