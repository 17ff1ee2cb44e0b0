"""Moves a replica's searches from memory to its metrics and to the store."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from texsim.errors import TexsimError
from texsim_features import FeatureError
from texsim_server.collections.collection import Collection
from texsim_server.collections.searching.ranking import Ranker
from texsim_server.collections.upkeep import visit_each
from texsim_server.quality.moments import Moments, sketch
from texsim_server.quality.stored_monitors import monitors_of
from texsim_server.quality.traffic import (
    EMPTY_RESULTS,
    QUERY_DRIFT,
    TOP_DISTANCE,
    add_searches,
    has_traffic,
    series_name,
)
from texsim_server.service import Service
from texsim_server.serving.background import Background
from texsim_server.telemetry.searches import Sample

POLL_SECONDS = 2.0


class Recorder:
    def __init__(self, service: Service) -> None:
        self._collections = service.collections
        self._metrics = service.metrics
        self._recording = threading.Lock()  # a check must not overtake searches on their way
        self._thread = Background("traffic", self._run)
        self._thread.start()

    def close(self) -> None:
        self._thread.close()
        self._record_all()

    def record(self, collection: Collection, at_once: bool = False) -> None:
        """With `at_once`, a window that has enough searches ends, however young it is."""
        with self._recording:
            searches = collection.searches.take()
            self._metrics.searches.labels(collection.name).inc(searches.answered)
            self._metrics.empty_searches.labels(collection.name).inc(searches.empty)
            histogram = self._metrics.top_distance.labels(collection.name)
            more = {}
            if searches.answered:
                more[EMPTY_RESULTS] = Moments.of_share(searches.empty, searches.answered)
            elif not has_traffic(collection):
                return
            rankers = _watched_rankers(collection)
            for ranker in rankers:
                samples = [s for s in searches.samples if s.ranker.weights == ranker.weights]
                if not samples:
                    continue
                distances = _top_distances(collection, ranker, samples)
                for distance in distances:
                    histogram.observe(distance)
                sketches = [sketch(sample.vector, ranker.features[0].metric) for sample in samples]
                more[series_name(TOP_DISTANCE, ranker)] = Moments.of(distances)
                more[series_name(QUERY_DRIFT, ranker)] = Moments.of(sketches)
            add_searches(collection, rankers, more, at_once)

    def _run(self) -> None:
        while not self._thread.stopping.wait(POLL_SECONDS):
            self._record_all()

    def _record_all(self) -> None:
        visit_each(self._collections, self.record, "record searches")


def _watched_rankers(collection: Collection) -> list[Ranker]:
    """The collection's own, and those that monitors name. Callers can make up any number more."""
    rankers = {}
    for text in {"", *(stored.monitor.watch.feature for stored in monitors_of(collection).all())}:
        with suppress(TexsimError, FeatureError):  # its monitor reports that it is gone
            ranker = collection.ranker(text)
            rankers[frozenset(ranker.weights.items())] = ranker
    return list(rankers.values())


def _top_distances(
    collection: Collection, ranker: Ranker, samples: Sequence[Sample]
) -> list[float]:
    """In units of the typical distance between textures, as those of a mix already are."""
    unit = 1.0
    if len(ranker.features) == 1:
        unit = collection.snapshot(ranker.features).typical_distance(ranker.features[0])
    return [sample.top_distance / unit for sample in samples]
