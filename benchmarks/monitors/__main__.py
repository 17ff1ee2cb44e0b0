"""python -m benchmarks.monitors [SEED ...]

A real server holds some swatches, judged by their categories, and a monitor with its defaults.
Each change is made and undone, and the alerts are counted. The server gets `look`'s vectors ready
made, since each image is measured once for all seeds. Exits 1 if a change is judged wrongly.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.caching import Array
from benchmarks.monitors.changes import Change, changes
from benchmarks.monitors.vectors import categories, vectors_of
from texsim_client import Client, Item, SuppliedFeature
from texsim_server.server import Server
from texsim_server.settings import Settings

FEATURE = "look-vectors"


def items(prefix: str, vectors: Array) -> Iterator[Item]:
    return (Item(f"{prefix}{n}", vectors={FEATURE: vector}) for n, vector in enumerate(vectors))


def tried(client: Client, change: Change) -> tuple[dict[str, float], list[str]]:
    """The readings after the change, and the alerts of making and undoing it."""
    judged = list(items("judged/", vectors_of("swatches")[change.judged]))
    added = list(items("added/", change.added))
    client.create_collection(supplied=[SuppliedFeature(FEATURE, "euclidean", len(change.added[0]))])
    client.ingest(judged)
    labels = zip(judged, categories()[change.judged].tolist(), strict=True)
    client.create_truth("categories", labels={item.id: label for item, label in labels})
    client.create_monitor("main", truth="categories")
    client.ingest(added)
    check = client.run_monitor("main").last_check
    assert check is not None
    client.delete_textures([item.id for item in added])
    client.run_monitor("main")
    alerts = [check.alert for check in client.list_checks("main") if check.alert]
    client.delete_collection()
    return dict(check.readings), alerts


def main(seeds: list[int]) -> int:
    print("| Change | Judged | Added | `unjudged-hits` | `copied-hits` | `kept-hits` | Fired |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    mistakes = 0
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Settings(data=Path(folder), listen="127.0.0.1:0")) as server,
        Client(server.address) as client,
    ):
        for versions in zip(*map(changes, seeds), strict=True):
            change = versions[0]
            readings, alerts = zip(*(tried(client, each) for each in versions), strict=True)
            cells = [change.name, len(change.judged), len(change.added)]
            for name in ("unjudged-hits", "copied-hits", "kept-hits"):
                values = [each[name] for each in readings]
                ends = dict.fromkeys(f"{value:.2f}" for value in (min(values), max(values)))
                cells.append(" to ".join(ends))
            cells.append(f"{alerts.count(['firing', 'recovered'])} of {len(seeds)}")
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            if change.should_fire is not None:
                expected = ["firing", "recovered"] if change.should_fire else []
                mistakes += len(seeds) - alerts.count(expected)
    return int(mistakes > 0)


if __name__ == "__main__":
    sys.exit(main([int(seed) for seed in sys.argv[1:]] or [1, 2, 3]))
