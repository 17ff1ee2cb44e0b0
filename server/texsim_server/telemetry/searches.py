"""What a search leaves for the monitors, which collect it every few seconds."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from texsim_features import Vector
from texsim_server.collections.searching.ranking import Ranker

MAX_SAMPLES = 512


class Sample(NamedTuple):
    ranker: Ranker
    vector: Vector  # the query's, for the ranker's heaviest feature
    top_distance: float


class Searches(NamedTuple):
    answered: int
    empty: int
    samples: Sequence[Sample]  # the latest of those that found something


class SearchLog:
    """One collection's searches on one replica, in memory."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answered = self._empty = 0
        self._samples: deque[Sample] = deque(maxlen=MAX_SAMPLES)

    def note(self, ranker: Ranker, query: Sequence[Vector], top_distance: float | None) -> None:
        """The query has one vector a feature. Without a hit there is no distance."""
        with self._lock:
            self._answered += 1
            if top_distance is None:
                self._empty += 1
            else:
                self._samples.append(Sample(ranker, query[0], top_distance))

    def take(self) -> Searches:
        """All since the last time."""
        with self._lock:
            taken = Searches(self._answered, self._empty, list(self._samples))
            self._answered = self._empty = 0
            self._samples.clear()
        return taken
