"""Nearest neighbours of dense and sparse vectors, by chi-square or Euclidean distance."""

from texsim_indexes.index import Index, Neighbours, distance

__all__ = ["Index", "Neighbours", "distance"]
