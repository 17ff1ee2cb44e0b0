"""`look` beside DINOv2-small: `python -m benchmarks.libraries [--seeds 0 1 2]`."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel
from threadpoolctl import threadpool_limits

from benchmarks.caching import Array
from benchmarks.libraries import scores
from benchmarks.libraries.images import class_tokens, fitting_sources, image_sets, lbp_histograms
from benchmarks.libraries.peer import class_token
from benchmarks.libraries.scores import Fold, agreement, comes_first
from benchmarks.markdown import header, row
from benchmarks.timing import cpu_seconds, lbp_call
from texsim_evaluation.learning.views import Pixels
from texsim_features import Feature, Picture
from texsim_features.perceptual.ranker import squared_distances


def quality(seeds: Sequence[int]) -> None:
    sources = fitting_sources()
    materials = partial(agreement, name="first", truth=sources.material_judgements)
    protocols: dict[str, Callable[[Fold], Array]] = {
        "Material samples, G@10, no rating seen": partial(materials, rated=False),
        "Material samples, new query G@10": materials,
        "Pertex, new query G@10": lambda fold: agreement(fold, "pertex", sources.pertex_judgements),
        "Second photograph comes first": lambda fold: comes_first(fold, "second", "first"),
        "Snapshot comes first": lambda fold: comes_first(fold, "snapshots", "first"),
        "Framed material comes first": lambda fold: comes_first(fold, "framed first", "first"),
        "Framed swatch comes first": lambda fold: comes_first(fold, "framed swatches", "swatches"),
        "Swatches, precision@10 by category": _swatch_precision,
    }
    rankers = scores.look_folds(seeds), scores.peer_folds()
    for title, protocol in protocols.items():
        ours, peer = (np.concatenate(list(map(protocol, folds))).mean() for folds in rankers)
        row(title, ours, peer, "")
        if title.startswith("Snapshot"):
            row("Snapshot: misses, as a share of DINOv2's", (1 - ours) / (1 - peer), 1, "")


def elsewhere() -> None:
    """The shipped model. It has not seen KTH-TIPS, nor the quarters of any image."""
    rankers = scores.shipped_vectors, class_tokens
    precisions = (scores.category_precision(each("kth-tips"), "kth-tips") for each in rankers)
    row("KTH-TIPS, precision@10 by material", *map(np.mean, precisions), "")
    for name, title in ("first", "materials"), ("pertex", "Pertex"), ("kth-tips", "KTH-TIPS"):
        vectors = [each(f"quartered {name}") for each in rankers]
        distances = [squared_distances(each, each) for each in vectors]
        distances.append(-additive_chi2_kernel(lbp_histograms(f"quartered {name}")))
        found = (scores.quarters_precision(each).mean() for each in distances)
        row(f"Quarters of {title} find each other", *found)


def cost() -> None:
    """Processor time from a decoded 1024 x 1024 colour image, on one thread."""
    shots = image_sets()["first"][::50]
    images = [cv2.resize(shot.pixels(), (1024, 1024)) for shot in shots]
    unit = np.mean([lbp_call(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)) for image in images])

    def calls(job: Callable[[Pixels], object]) -> float:
        return np.mean([cpu_seconds(partial(job, image), repeats=5) for image in images]) / unit

    peer = calls(class_token)
    for names in ("look",), ("look", "perceptual", "colour"):
        job = partial(_extract, [Feature.parse(name) for name in names])
        row(
            f"Cost of {', '.join(names)}, in LBP calls of {1000 * unit:.0f} ms",
            calls(job),
            peer,
            "",
        )


def _swatch_precision(fold: Fold) -> Array:
    return scores.category_precision(fold.vectors("swatches"), "swatches")[fold.unseen["swatches"]]


def _extract(features: Sequence[Feature], pixels: Pixels) -> object:
    picture = Picture(pixels)
    return [feature.extract(picture) for feature in features]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="one a shuffle")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        header("Test", "`look`", "DINOv2-small", "`lbp-basic`")
        quality(arguments.seeds)
        elsewhere()
        cost()


if __name__ == "__main__":
    main()
