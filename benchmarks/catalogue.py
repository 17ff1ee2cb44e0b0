"""Measure each feature set's length and cost, for `texsim features` and docs/features.md.

    texsim reproduce --dataset pertex --json > results.json
    python -m benchmarks.catalogue --results results.json

Naming sets measures those alone. Figures that a run does not measure are kept.
"""

import argparse
import json
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from benchmarks.features_page import write_page
from benchmarks.timing import cpu_seconds, lbp_call, pertex_images
from texsim_evaluation.reproduction import report
from texsim_evaluation.reproduction.experiment import DEPTHS, Result, choose_features
from texsim_features import Feature, Picture, Vector, decode, registry
from texsim_features.catalogue import MEASUREMENTS
from texsim_server.extraction.executors import use_one_thread_a_task


def extract(features: Sequence[Feature], pixels: NDArray[Any]) -> list[Vector]:
    picture = Picture(pixels)
    return [feature.extract(picture) for feature in features]


def cost(features: Sequence[Feature], images: Sequence[NDArray[Any]], unit: float) -> float:
    """In LBP calls, from decoded pixels to vectors: the mean over the images."""
    times = [cpu_seconds(lambda p=pixels: extract(features, p), repeats=2) for pixels in images]
    return round(statistics.mean(times) / unit, 2)


def measure_costs(measurements: dict[str, Any], names: Sequence[str]) -> None:
    images = [decode(path) for path in pertex_images()[50::100]]
    unit = statistics.mean(map(lbp_call, images))
    print(f"One LBP call: {1000 * unit:.0f} ms")
    # The deep ranker needs a download, so it is measured only when named.
    for name in names or [name for name in registry.names() if name != "perceptual-deep"]:
        features = [Feature.parse(name)]
        found = {"length": len(*extract(features, images[0])), "cost": cost(features, images, unit)}
        measurements["sets"].setdefault(name, {}).update(found)
        print(f"{name:20} {found['length']:12,} {found['cost']:8.2f}", flush=True)
    if not names:
        together = cost(choose_features([]), images, unit)
        measurements |= {"lbp_call_ms": round(1000 * unit), "cost_together": together}
        print(f"All the pyramid sets together: {together:.2f}")


def record_scores(measurements: dict[str, Any], results: Sequence[Result]) -> None:
    """`texsim reproduce` refuses the learned rankers, so they never get a score here."""
    for result in results:
        if result.resolution == "multi" and result.feature in registry.names():
            scores = {name: round(score, 4) for name, score in result.measured.items()}
            measurements["sets"].setdefault(result.feature, {}).update(
                {measure: {n: scores[f"{measure}@{n}"] for n in DEPTHS} for measure in "gm"},
                agreement=scores["agreement"],
            )
    for cell in report.best_scores(results):
        row = measurements.setdefault("table_6_1", {}).setdefault(cell.measure, {})
        row[cell.resolution] = round(cell.measured, 4)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the catalogue, and rewrite its page.")
    parser.add_argument("names", nargs="*", metavar="SET")
    parser.add_argument("--results", type=Path, help="what `texsim reproduce --json` printed")
    arguments = parser.parse_args()

    use_one_thread_a_task()
    measurements = json.loads(MEASUREMENTS.read_bytes())
    measure_costs(measurements, arguments.names)
    if arguments.results:
        results = json.loads(arguments.results.read_bytes())["results"]
        record_scores(measurements, [Result(**result) for result in results])
    MEASUREMENTS.write_text(json.dumps(measurements, indent=1) + "\n", encoding="utf-8")
    write_page()


if __name__ == "__main__":
    main()
