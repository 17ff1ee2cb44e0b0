"""Sizes and quality for Prometheus. They are read from the store, so all replicas agree."""

import logging
from collections.abc import Iterator
from contextlib import suppress

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from texsim.errors import NotFound
from texsim_server.collections.collection import Collection
from texsim_server.quality.history import summaries_of
from texsim_server.quality.stored_monitors import monitors_of
from texsim_server.quality.traffic import QUERY_DRIFT, full_series, reading_of, value_of
from texsim_server.service import STORE_FILE, Service

RECENT_EVALUATIONS = 20

# Name -> help, and the labels that follow `collection`.
_GAUGES = {
    "textures": ("Textures stored.", []),
    "query_drift": ("How far the latest queries are from their baseline, from 0 to 1.", []),
    "evaluation_score": (
        "The latest evaluation's score; cross-validated for a fitted model.",
        ["truth", "feature", "measure"],
    ),
    "monitor_reading": ("A reading of the last check.", ["monitor", "measure"]),
    "monitor_baseline": ("The reading that a monitor keeps to.", ["monitor", "measure"]),
    "monitor_firing": ("1 while the monitor has a problem.", ["monitor"]),
    "monitor_last_check_timestamp_seconds": ("When the last check began.", ["monitor"]),
    "monitor_interval_seconds": ("The time between scheduled checks.", ["monitor"]),
    "monitor_undelivered_alerts": ("Alerts that the webhook has yet to accept.", ["monitor"]),
}

Sample = tuple[str, list[str], float]

log = logging.getLogger(__name__)


class StoreGauges(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        families = {
            name: GaugeMetricFamily(f"texsim_{name}", help, labels=["collection", *labels])
            for name, (help, labels) in _GAUGES.items()
        }
        is_up = True
        try:
            for collection in self._collections():
                for name, labels, value in self._samples(collection):
                    families[name].add_metric([collection.name, *labels], value)
        except Exception:
            # The traffic metrics matter most when the store is down, so the scrape must not fail.
            log.exception("cannot read the store for metrics")
            is_up = False
        yield GaugeMetricFamily("texsim_store_up", "1 if the store can be read.", is_up)
        if not self._service.store.shared:
            files = self._service.settings.data.glob(f"{STORE_FILE}*")
            size = sum(file.stat().st_size for file in files)
            yield GaugeMetricFamily("texsim_store_bytes", "Size of the SQLite store.", size)
        yield from families.values()

    def _collections(self) -> Iterator[Collection]:
        for name in self._service.collections.configs.names():
            with suppress(NotFound):
                yield self._service.collections.get(name)

    def _samples(self, collection: Collection) -> Iterator[Sample]:
        yield "textures", [], collection.store.count(collection.scope)
        yield from _evaluation_samples(collection)
        for name, series in full_series(collection, collection.ranker()).items():
            if reading_of(name) == QUERY_DRIFT and series.latest and series.baseline:
                yield "query_drift", [], value_of(name, series.latest, series.baseline)
        for stored in monitors_of(collection).all():
            monitor, name = stored.monitor, stored.monitor.name
            yield "monitor_firing", [name], monitor.firing
            yield "monitor_interval_seconds", [name], monitor.watch.interval_seconds
            if self._service.settings.webhook:
                yield "monitor_undelivered_alerts", [name], len(stored.outbox)
            for measure, value in monitor.baseline.items():
                yield "monitor_baseline", [name, measure], value
            if check := monitor.last_check:
                yield "monitor_last_check_timestamp_seconds", [name], check.time.timestamp()
                for measure, value in check.readings.items():
                    yield "monitor_reading", [name, measure], value


def _evaluation_samples(collection: Collection) -> Iterator[Sample]:
    summaries = summaries_of(collection)
    served = {entry.name for entry in collection.config.features} | {collection.ranker("").name}
    latest = {
        (evaluation.truth, result.feature, measure): score.value
        for evaluation in filter(None, map(summaries.find, summaries.names()[-RECENT_EVALUATIONS:]))
        for result in evaluation.results
        for measure, score in result.scores.items()
        if result.feature in served
        and (measure == evaluation.measure or measure[:2] in ("g@", "m@"))
    }
    for labels, value in latest.items():
        yield "evaluation_score", list(labels), value
