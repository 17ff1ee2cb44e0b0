"""`look` beside DINOv2-small: `python -m benchmarks.libraries [--seeds 0 1 2]`."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import cv2
import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel
from threadpoolctl import threadpool_limits

from benchmarks.caching import Array
from benchmarks.libraries import scores
from benchmarks.libraries.folds import (
    FittedLook,
    Fold,
    Unseen,
    fitted_peer,
    held_out,
    plain_peer,
    whitened_peer,
)
from benchmarks.libraries.images import class_tokens, image_sets, lbp_histograms, look_statistics
from benchmarks.libraries.peer import class_token
from benchmarks.markdown import header, row
from benchmarks.timing import cpu_seconds, lbp_call
from texsim_evaluation.learning.held_out import FOLDS
from texsim_evaluation.learning.views import Pixels
from texsim_features import Feature, Picture
from texsim_features.look.feature import embed, shipped_model
from texsim_features.perceptual.ranker import squared_distances

Protocol = Callable[[Fold], Array]
Fitting = Callable[[Unseen], Fold]


def protocols() -> dict[str, tuple[Protocol, Fitting | None]]:
    """Each with the way to fit DINOv2 to the same training folds, if there is one."""
    rated, grouped = (partial(fitted_peer, name=name) for name in ("first", "pertex"))
    materials = partial(scores.agreement, name="first")
    second = partial(scores.comes_first, queries="second", library="first")

    def finds(queries: str, library: str = "first") -> Protocol:
        return partial(scores.comes_first, queries=queries, library=library)

    return {
        "Material samples, G@10, no rating seen": (partial(materials, rated=False), None),
        "Material samples, new query G@10": (materials, rated),
        "Material samples, new collection G@10": (
            partial(scores.agreement_among_unseen, name="first"),
            rated,
        ),
        "Pertex, new query G@10": (partial(scores.agreement, name="pertex"), grouped),
        "Second photograph comes first": (second, whitened_peer),
        "The same, in a new collection": (partial(second, among_unseen=True), whitened_peer),
        "Snapshot comes first": (finds("snapshots"), whitened_peer),
        "Framed material comes first": (finds("framed first"), None),
        "Framed swatch comes first": (finds("framed swatches", "swatches"), None),
        "Swatches, precision@10 by category": (scores.swatch_precision, None),
        "A photograph finds swatches of its kind": (scores.swatches_from_photographs, None),
        "Colour, natural swatches": (scores.natural_colour, None),
        "The same, taken for photographs": (
            partial(scores.natural_colour, as_photographs=True),
            None,
        ),
    }


def quality(seeds: Sequence[int]) -> None:
    splits = [held_out(seed, [fold]) for seed in seeds for fold in range(FOLDS)]
    ours, plain = [FittedLook(unseen).fold() for unseen in splits], list(map(plain_peer, splits))
    for title, (protocol, fitting) in protocols().items():
        look, peer = _mean(protocol, ours), _mean(protocol, plain)
        row(title, look, peer, _mean(protocol, map(fitting, splits)) if fitting else "", "")
        if title.startswith("Snapshot"):
            row("Snapshot: misses, as a share of DINOv2's", (1 - look) / (1 - peer), 1, "", "")
    for name, title in ("first", "materials"), ("pertex", "Pertex"):
        look, peer = (_mean(partial(scores.quarters, name=name), each) for each in (ours, plain))
        row(f"Quarters of {title} find each other", look, peer, "", _lbp_quarters(name))


def elsewhere() -> None:
    """The shipped model, on KTH-TIPS, to which nothing is fitted."""
    rankers = (lambda name: embed(shipped_model(), look_statistics(name))), class_tokens
    everything = np.ones(len(image_sets()["kth-tips"]), bool)
    for title, protocol in (
        ("KTH-TIPS, precision@10 by material", scores.category_precision),
        ("Colour, KTH-TIPS", scores.colour_gain),
    ):
        found = (protocol(each("kth-tips"), "kth-tips", everything).mean() for each in rankers)
        row(title, *found, "", "")
    vectors = [each("quartered kth-tips") for each in rankers]
    found = (scores.quarters_precision(squared_distances(each, each)).mean() for each in vectors)
    row("Quarters of KTH-TIPS find each other", *found, "", _lbp_quarters("kth-tips"))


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
            "",
        )


def _mean(protocol: Protocol, folds: Iterable[Fold]) -> float:
    return np.concatenate(list(map(protocol, folds))).mean()


def _lbp_quarters(name: str) -> float:
    distances = -additive_chi2_kernel(lbp_histograms(f"quartered {name}"))
    return scores.quarters_precision(distances).mean()


def _extract(features: Sequence[Feature], pixels: Pixels) -> object:
    picture = Picture(pixels)
    return [feature.extract(picture) for feature in features]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="one a shuffle")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        header("Test", "`look`", "DINOv2-small", "The same, fitted", "`lbp-basic`")
        quality(arguments.seeds)
        elsewhere()
        cost()


if __name__ == "__main__":
    main()
