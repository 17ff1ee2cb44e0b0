"""Fits rankers to judgements, and scores them only on textures they have not seen."""

from texsim_evaluation.learning.heads import Input, held_out_head, train_head
from texsim_evaluation.learning.held_out import HeldOut, held_out_distances
from texsim_evaluation.learning.training import train_ranker
from texsim_evaluation.learning.validation import TrainedRanker

__all__ = [
    "HeldOut",
    "Input",
    "TrainedRanker",
    "held_out_distances",
    "held_out_head",
    "train_head",
    "train_ranker",
]
