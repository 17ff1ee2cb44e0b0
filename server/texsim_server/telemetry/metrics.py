"""What one server counts about its own traffic."""

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

_LATENCIES = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.calls = Counter(
            "texsim_calls", "Finished calls.", ["method", "code"], registry=self.registry
        )
        self.latency = Histogram(
            "texsim_call_duration_seconds",
            "Time spent on a call.",
            ["method"],
            buckets=_LATENCIES,
            registry=self.registry,
        )
        self.ingested = Counter(
            "texsim_ingested_items", "Items sent to Ingest.", ["outcome"], registry=self.registry
        )
