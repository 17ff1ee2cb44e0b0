"""Scoring candidates exactly, likeliest first, until they stop paying."""

import numpy as np

from texsim_indexes.layout import Integers, Words
from texsim_indexes.metrics import Distances, Query, row_distance
from texsim_indexes.rows import Mask
from texsim_indexes.sketch import Embedding, reach
from texsim_numerics.compiling import kernel
from texsim_numerics.vectors import Floats

PLACE = (1 << 32) - 1


@kernel
def admit(candidates: Integers, allowed: Mask, first_new: int) -> tuple[Integers, int]:
    """The allowed candidates and then the allowed newer slots; and how many are candidates."""
    slots = np.empty(len(candidates) + len(allowed) - first_new, np.int64)
    count = 0
    for slot in candidates:
        if slot >= 0 and allowed[slot]:
            slots[count] = slot
            count += 1
    admitted = count
    for slot in range(first_new, len(allowed)):
        if allowed[slot]:
            slots[count] = slot
            count += 1
    return slots[:count], admitted


@kernel
def rescore(
    query: Query,
    embedding: Embedding,
    words: Words,
    starts: Integers,
    slots: Integers,
    scores: Floats,
    bounds: Floats,
    n: int,
    patience: float,
) -> tuple[Integers, Distances, int]:
    """Slots that include the best `n` found, their distances, and how many candidates were tried.

    It stops after `patience` times as many candidates as it took to reach the latest hit, so a
    query that the codes rank badly gets more work. A score of 0 means that the code cannot tell
    the row from the query, and those rows are always tried.
    """
    # The bits of non-negative floats sort as the floats do, so both heaps hold integers.
    queue, score_bits = np.empty(len(slots), np.int64), scores.view(np.int32)
    for i in range(len(slots)):
        queue[i] = np.int64(score_bits[i]) << 32 | i
    for i in range(len(slots) // 2 - 1, -1, -1):
        _sift(queue, i, len(slots))
    best = np.empty(n, np.int64)  # negated, so that the worst is on top
    best[:] = -np.float64(np.inf).view(np.int64)
    hits, distances = np.empty(len(slots), np.int64), np.empty(len(slots))
    worst, count, tried, latest = np.inf, 0, 0, n
    while tried < len(slots) and (tried < patience * latest or queue[0] <= PLACE):
        place = queue[0] & PLACE
        tried += 1
        queue[0] = queue[len(slots) - tried]
        _sift(queue, 0, len(slots) - tried)
        if bounds[place] > reach(embedding, worst):
            continue
        upcoming = starts[slots[queue[0] & PLACE]]
        distance = row_distance(query, words, starts[slots[place]], upcoming, worst)
        if distance <= worst:
            hits[count], distances[count] = slots[place], distance
            count, latest = count + 1, max(tried, n)
            best[0] = -np.float64(distance).view(np.int64)
            _sift(best, 0, n)
            worst = np.int64(-best[0]).view(np.float64)
    return hits[:count], distances[:count], tried


@kernel
def _sift(heap: Integers, place: int, size: int) -> None:
    """Move an item down a binary min-heap to where it belongs."""
    item = heap[place]
    while 2 * place + 1 < size:
        left = 2 * place + 1
        child = left + (heap[min(left + 1, size - 1)] < heap[left])
        if heap[child] >= item:
            break
        heap[place], place = heap[child], child
    heap[place] = item
