"""Rebuild a shipped ranker: `python -m texsim_evaluation.learning PERTEX_FOLDER`."""

from pathlib import Path

import typer
from rich.progress import track

from texsim_evaluation.learning.building import sample_turns, sample_views, stacked
from texsim_evaluation.learning.shipping import read_pertex, save_ranker
from texsim_features import Feature, decode
from texsim_features.perceptual.ranker import model_path


def rebuild(pertex: Path, feature: str = "perceptual", out: Path | None = None) -> None:
    """Fit a ranker to a folder with images/ and similarity.csv, and replace the package's own."""
    learner = Feature.parse(feature)
    paths, judgements = read_pertex(pertex)
    samples, turned = [], []
    for seed, path in enumerate(track(paths, "Measuring")):
        pixels = decode(path)
        samples.append(sample_views(learner, pixels, seed))
        turned.append(sample_turns(samples[-1][0], pixels))
    (views, groups), (turns, _) = stacked(samples), stacked(turned)
    save_ranker(learner, views, turns, groups, judgements, out or model_path(learner.name))


if __name__ == "__main__":
    typer.run(rebuild)
