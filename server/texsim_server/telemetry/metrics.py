"""What one server counts about its own traffic."""

from itertools import product

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

from texsim import wire
from texsim.errors import TexsimError
from texsim.v1.textures import Outcome

_LATENCIES = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_DISTANCES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1, 1.5, 2)
_INGEST_OUTCOMES = (Outcome.CREATED, Outcome.REPLACED, Outcome.UNCHANGED, Outcome.FAILED)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.calls = self._counter("calls", "Finished calls.", "method", "code")
        self.latency = Histogram(
            "texsim_call_duration_seconds",
            "Time spent on a call.",
            ["method"],
            buckets=_LATENCIES,
            registry=self.registry,
        )
        self.ingested = self._counter("ingested_items", "Items sent to Ingest.", "outcome")
        self.searches = self._counter("searches", "Queries answered.", "collection")
        self.empty_searches = self._counter("empty_searches", "Queries with no hit.", "collection")
        self.top_distance = Histogram(
            "texsim_top_hit_distance",
            "From a query to its top hit, where 1 is typical of two textures.",
            ["collection"],
            buckets=_DISTANCES,
            registry=self.registry,
        )

    def start_at_zero(self) -> None:
        """Prometheus sees no increase in a series that first appears above zero."""
        codes = ["OK", TexsimError.code, *(kind.code for kind in TexsimError.__subclasses__())]
        methods = [method.name for method in wire.METHODS.values()]
        for method, code in product(methods, codes):
            self.calls.labels(method, code)
        for method in methods:
            self.latency.labels(method)
        for outcome in _INGEST_OUTCOMES:
            self.ingested.labels(outcome)

    def _counter(self, name: str, help: str, *labels: str) -> Counter:
        return Counter(f"texsim_{name}", help, labels, registry=self.registry)
