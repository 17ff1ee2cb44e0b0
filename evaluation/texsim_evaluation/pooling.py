"""Answers as one matrix of similarities from 0 to 1, with NaN where nobody said anything."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_evaluation.answers import Answers, Floats, Integers, Values
from texsim_evaluation.errors import JudgementError


def pooled(answers: Answers) -> Floats:
    match answers.form:
        case "matrix" | "pairs":
            return _mean_ratings(answers)
        case "groupings" | "classes":
            return _shares_grouped_together(answers)
        case "rankings":
            return _mean_places(answers)
        case "attributes":
            return _attribute_similarity(answers)
        case "pair-of-pairs" | "triplets":
            return pair_strengths(answers.textures, len(answers.ids))


def _mean_ratings(answers: Answers) -> Floats:
    count, pairs = len(answers.ids), answers.textures
    cells = pairs[:, 0] * count + pairs[:, 1] if answers.directed else _pair_keys(pairs, count)
    rated, which = np.unique(cells, return_inverse=True)
    means = np.bincount(which, answers.values[:, 0]) / np.bincount(which)
    matrix = _filled(rated, means, count, both_ways=not answers.directed)
    return unit_similarity(matrix, answers.direction)


def _shares_grouped_together(answers: Answers) -> Floats:
    """Of those who saw both textures."""
    count = len(answers.ids)
    together, shown = np.zeros((2, count, count), np.float32)
    for rows in _rows_by_key(answers.who):
        placed, groups = answers.textures[rows, 0], answers.values[rows, 0]
        shown[np.ix_(placed, placed)] += 1
        together[np.ix_(placed, placed)] += groups[:, None] == groups
    with np.errstate(invalid="ignore"):
        return np.divide(together, shown, dtype=np.float64)


def _mean_places(answers: Answers) -> Floats:
    """A texture that is missing from a list is less alike than all that are on it."""
    count = len(answers.ids)
    queries, textures = answers.textures.T
    lists = list(_rows_by_key(answers.who.astype(np.int64) * count + queries))
    longest = max(map(len, lists))
    points, voters = np.zeros((count, count)), np.zeros((count, 1))
    for rows in lists:
        query = queries[rows[0]]
        others = rows[textures[rows] != query]
        ranks = answers.values[others, 0]
        points[query, textures[others]] += longest - np.searchsorted(np.sort(ranks), ranks)
        voters[query] += 1
    with np.errstate(invalid="ignore"):
        points /= voters * (longest + 1)
    np.fill_diagonal(points, 1)
    return points


def _attribute_similarity(answers: Answers) -> Floats:
    """By the Euclidean distance between the textures' mean ratings."""
    from scipy.spatial.distance import pdist, squareform

    sums, counts = np.zeros((2, len(answers.ids), len(answers.attributes)))
    np.add.at(sums, answers.textures[:, 0], np.nan_to_num(answers.values))
    np.add.at(counts, answers.textures[:, 0], ~np.isnan(answers.values))
    with np.errstate(invalid="ignore"):
        return unit_similarity(squareform(pdist(sums / counts)), "distance")


def pair_strengths(trials: Integers, count: int) -> Floats:
    """A similarity for each pair shown: ridge least squares on `winner - loser = 1`."""
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import lsqr
    from scipy.special import expit

    pairs, columns = np.unique(_pair_keys(trials.reshape(-1, 2), count), return_inverse=True)
    strengths = np.zeros(len(pairs))
    if len(trials):
        rows = np.arange(len(trials)).repeat(2)
        contests = csr_array((np.tile([1.0, -1.0], len(trials)), (rows, columns)))
        strengths = lsqr(contests, np.ones(len(trials)), damp=1)[0]
    similarity = _filled(pairs, expit(2 * strengths), count)
    np.fill_diagonal(similarity, 1)
    return similarity


def _rows_by_key(keys: Integers) -> Iterator[Integers]:
    order = np.argsort(keys, kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def _pair_keys(pairs: Integers, count: int) -> Integers:
    """One number for each pair of positions, whichever way round it is."""
    keys: Integers = pairs.min(axis=-1).astype(np.int64) * count + pairs.max(axis=-1)
    return keys


def _filled(keys: Integers, values: NDArray[Any], count: int, both_ways: bool = True) -> Floats:
    matrix = np.full((count, count), np.nan)
    matrix.flat[keys] = values
    if both_ways:
        matrix.T.flat[keys] = values
    return matrix


def unit_similarity(matrix: Floats, values: Values) -> Floats:
    """Rescales in place, keeping the order. Similarities from 0 to 1 stay as they are."""
    if matrix.ndim != 2:
        raise JudgementError(f"a matrix has two dimensions, not {matrix.ndim}")
    np.fill_diagonal(matrix, np.nan)
    if np.isnan(matrix).all():
        raise JudgementError("no two different textures are compared")
    low, high = min(0, float(np.nanmin(matrix))), max(1, float(np.nanmax(matrix)))
    if not np.isfinite(high - low):
        raise JudgementError("a value is infinite; leave a cell empty where nothing is known")
    matrix -= low
    matrix /= high - low
    if values == "distance":
        np.subtract(1, matrix, out=matrix)
    np.fill_diagonal(matrix, 1)
    return matrix
