"""Fingerprints -> groups of copies."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from texsim_features.copies.candidates import candidates, summary
from texsim_features.copies.comparing import Miniature, match
from texsim_features.copies.fingerprints import Fingerprint

STEP = 1000

# From places to their fingerprints, or None for one that has gone.
Fetch = Callable[[Sequence[int]], Iterable[Fingerprint | None]]


def groups_of_copies(count: int, fetch: Fetch) -> list[set[int]]:
    """Every place from 0 to `count` is in one group. Few fingerprints are held at a time."""
    places, summaries = [], []
    for start in range(0, count, STEP):
        batch = range(start, min(start + STEP, count))
        for place, fingerprint in zip(batch, fetch(batch), strict=True):
            if fingerprint is not None:
                places.append(place)
                summaries.append(summary(fingerprint))
    links = _Links(count)
    for place, near in zip(places, candidates(np.array(summaries)) if places else (), strict=True):
        others = [places[at] for at in near if not links.groups.connected(place, places[at])]
        if others:
            whole, *parts = fetch([place, *others])
            if whole is not None:
                links.compare(place, Miniature(whole), zip(others, parts, strict=True))
    return links.finished()


class _Links:
    """A faint, compressed picture may fit several others. It joins only the one that fits best."""

    def __init__(self, count: int) -> None:
        self.groups = DisjointSet(range(count))
        self._best_guesses: dict[int, tuple[float, int]] = {}

    def compare(
        self, place: int, whole: Miniature, others: Iterable[tuple[int, Fingerprint | None]]
    ) -> None:
        for other, fingerprint in others:
            if fingerprint is None or self.groups.connected(place, other):
                continue
            part = Miniature(fingerprint)
            if found := match(whole, part):
                if found.is_sure:
                    self.groups.merge(place, other)
                (_, clearer), (_, noisier) = sorted([(whole.noise, place), (part.noise, other)])
                guess = 0 if found.is_sure else found.difference, clearer
                self._best_guesses[noisier] = min(guess, self._best_guesses.get(noisier, guess))

    def finished(self) -> list[set[int]]:
        for place, (_, other) in self._best_guesses.items():
            self.groups.merge(place, other)
        return list(self.groups.subsets())
