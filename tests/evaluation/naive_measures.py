"""G and M as the thesis defines them, with no thought for speed or for ties."""

import numpy as np


def g_and_m_of_lists(people, machine):
    n = len(people)
    ranks = [
        [
            ranking.index(texture) + 1 if texture in ranking else n + 1
            for ranking in (people, machine)
        ]
        for texture in {*people, *machine}
    ]
    g = 1 - sum(abs(r - s) for r, s in ranks) / (n * (n + 1))
    most = 2 * sum(1 / i - 1 / (n + 1) for i in range(1, n + 1))
    return g, 1 - sum(abs(1 / r - 1 / s) for r, s in ranks) / most


def top(row, query, n):
    others = (texture for texture in range(len(row)) if texture != query)
    return sorted(others, key=lambda texture: (row[texture], texture))[:n]


def g_and_m_of_matrices(distances, similarity, n):
    scores = [
        g_and_m_of_lists(top((-likeness).tolist(), query, n), top(row.tolist(), query, n))
        for query, (row, likeness) in enumerate(zip(distances, similarity, strict=True))
    ]
    return tuple(np.mean(scores, axis=0))
