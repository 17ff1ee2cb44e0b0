"""Brute force in plain numpy, and synthetic vectors to try it on."""

import numpy as np

from texsim_numerics.vectors import SparseVector

METRICS = ["chi-square", "euclidean"]  # those that keep nine digits and take a vector of zeros


def distances(query, rows, metric):
    x, y = np.asarray(query, np.float64), np.asarray(rows, np.float64)
    if metric == "euclidean":
        return np.sqrt(((x - y) ** 2).sum(axis=-1))
    total = x + y
    return 0.5 * ((x - y) ** 2 / np.where(total > 0, total, 1)).sum(axis=-1)


def assert_exact(found, query, keys, rows, metric, n):
    """`found` is the n nearest and their ties, to the nine digits that a distance keeps."""
    truth = distances(query, rows, metric)
    by_key = dict(zip(np.asarray(keys).tolist(), truth, strict=True))
    assert found.exact
    assert len(set(found.keys.tolist())) == len(found.keys)
    np.testing.assert_allclose(found.distances, [by_key[key] for key in found.keys], rtol=2e-9)
    np.testing.assert_allclose(found.distances[:n], np.sort(truth)[:n], rtol=2e-9)
    assert (found.distances[n:] == found.distances[n - 1 : n]).all()
    farthest = max((by_key[key] for key in found.keys), default=-1)
    left_out = [by_key[key] for key in by_key.keys() - set(found.keys.tolist())]
    assert all(distance > farthest * (1 - 1e-14) and distance != farthest for distance in left_out)


def recall(index, queries, **options):
    """The share of the exact top 10 that the default search finds."""
    exact = index.search(queries, 10, exact=True, **options)
    default = index.search(queries, 10, **options)
    pairs = zip(exact, default, strict=True)
    return np.mean([np.isin(truth.keys[:10], found.keys).mean() for truth, found in pairs])


def histograms(count, length, seed, family=0, draws=2000):
    """Noisy counts from a smooth family of distributions. Rows of one family are comparable."""
    factors = np.random.default_rng(family).normal(0, 0.5, (6, length))
    random = np.random.default_rng(seed)
    rates = np.exp(random.normal(size=(count, 6)) @ factors)
    return (random.poisson(draws * rates / rates.sum(axis=1, keepdims=True)) / draws).astype("f")


def shaped(rows, sparse):
    return [SparseVector.from_dense(row) for row in rows] if sparse else rows
