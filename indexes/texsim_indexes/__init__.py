"""Nearest neighbours of dense and sparse vectors, by chi-square, Euclidean or cosine distance."""

from texsim_indexes.distances import distance
from texsim_indexes.index import Index
from texsim_indexes.searcher import Neighbours
from texsim_indexes.selection import Selection
from texsim_indexes.snapshot import Snapshot

__all__ = ["Index", "Neighbours", "Selection", "Snapshot", "distance"]
