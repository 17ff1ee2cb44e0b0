"""Nearest neighbours of dense and sparse vectors, by chi-square or Euclidean distance."""

from texsim_indexes.index import Index
from texsim_indexes.index import View as Snapshot
from texsim_indexes.metrics import distance
from texsim_indexes.snapshot import Neighbours

__all__ = ["Index", "Neighbours", "Snapshot", "distance"]
