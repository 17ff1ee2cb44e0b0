"""Scores rankings against human judgements. It knows nothing of the store or the network."""

from texsim_evaluation.errors import JudgementError
from texsim_evaluation.judgements import Judgements
from texsim_evaluation.matching import match_ids
from texsim_evaluation.measures import g_and_m, query_scores
from texsim_evaluation.measures.trials import pair_of_pairs_agreement, trial_agreement
from texsim_evaluation.reading import Options, read_judgements, read_study
from texsim_evaluation.scoring import Scorer
from texsim_evaluation.writing import write_judgements

__all__ = [
    "JudgementError",
    "Judgements",
    "Options",
    "Scorer",
    "g_and_m",
    "match_ids",
    "pair_of_pairs_agreement",
    "query_scores",
    "read_judgements",
    "read_study",
    "trial_agreement",
    "write_judgements",
]
