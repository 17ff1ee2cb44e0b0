"""Chooses the weights of `look` by a rule: `python -m benchmarks.libraries.choosing [--seeds 1]`.

It scores that choice too, by making it again inside the training folds of each held-out fold.
"""

import argparse
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.caching import Array
from benchmarks.libraries import scores
from benchmarks.libraries.folds import FittedLook, Fold, held_out
from benchmarks.markdown import header, row
from texsim_evaluation.learning.held_out import FOLDS
from texsim_evaluation.learning.look.building import WEIGHTS, Weights

CHOICES = {
    "whitening": (0.3, 1, 3),
    "palette_share": (0.2, 0.26, 0.32),
    "added_palette_share": (0, 0.35, 0.7),
    "materials_share": (4, 6),
    "least_familiarity": (0, 0.25, 0.5),
    "pertex_share": (3, 4.5),
}
GRID = [Weights(*values) for values in product(*CHOICES.values())]


class Goal(NamedTuple):
    protocol: Callable[[Fold], Array]
    floor: float
    target: float


GOALS = {
    "Material samples, no rating seen": Goal(
        partial(scores.agreement, name="first", rated=False), 0.38, 0.42
    ),
    "Material samples, new query": Goal(partial(scores.agreement, name="first"), 0.48, 0.55),
    "Pertex, new query": Goal(partial(scores.agreement, name="pertex"), 0.42, 0.5),
    "Second photograph": Goal(
        partial(scores.comes_first, queries="second", library="first"), 0.68, 0.85
    ),
    "Swatches by category": Goal(scores.swatch_precision, 0.48, 0.56),
    "Photograph finds swatches": Goal(scores.swatches_from_photographs, 0.25, 0.6),
    "Colour, natural swatches": Goal(scores.natural_colour, 0.8, 1),
    "Colour, the same as photographs": Goal(
        partial(scores.natural_colour, as_photographs=True), 0.8, 1
    ),
}


def best(means: Array) -> int:
    """Of designs x goals, the design whose worst row and mean row are furthest towards target."""
    floors, targets = np.array([(goal.floor, goal.target) for goal in GOALS.values()]).T
    progress = (means - floors) / (targets - floors)
    return int(np.argmax(progress.min(axis=1) + progress.mean(axis=1)))


def choose_without(fold: int, scored: Callable[[frozenset[int]], dict[int, Array]]) -> int:
    """The best design by cross-validation among the other folds, with models blind to `fold`."""
    others = (other for other in range(FOLDS) if other != fold)
    return best(_mean(scored(frozenset({fold, other}))[other] for other in others))


def score_grid(seed: int, folds: frozenset[int]) -> dict[int, Array]:
    """For each fold, designs x goals x (sum, count), from models that saw none of `folds`."""
    unseen = held_out(seed, folds)
    fitted = {strength: FittedLook(unseen, strength) for strength in CHOICES["whitening"]}
    queries = {fold: held_out(seed, [fold]) for fold in folds}
    totals = {fold: [] for fold in folds}
    for weights in GRID:
        ranker = fitted[weights.whitening].fold(weights)
        for fold in folds:
            each = (goal.protocol(ranker._replace(unseen=queries[fold])) for goal in GOALS.values())
            totals[fold].append([(values.sum(), len(values)) for values in each])
    return {fold: np.array(rows) for fold, rows in totals.items()}


def _mean(totals: Iterable[Array]) -> Array:
    total = sum(totals)
    return total[..., 0] / total[..., 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1], help="one a shuffle")
    outer, nested = [], []
    header("Held out", *(name.replace("_", " ").capitalize() for name in CHOICES))
    for seed in parser.parse_args().seeds:
        scored = cache(partial(score_grid, seed))
        for fold in range(FOLDS):
            chosen = choose_without(fold, scored)
            outer.append(scored(frozenset({fold}))[fold])
            nested.append(outer[-1][chosen])
            row(f"Shuffle {seed}, fold {fold}", *map(str, GRID[chosen]))
    means = _mean(outer)
    row("Nothing", *map(str, GRID[best(means)]))

    header("Test", "Floor", "Shipped weights", "Chosen inside the folds", "Least", "Most")
    columns = means[GRID.index(WEIGHTS)], _mean(nested), means.min(axis=0), means.max(axis=0)
    for (title, goal), *figures in zip(GOALS.items(), *columns, strict=True):
        row(title, goal.floor, *figures)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
