"""Rebuild the model of `look`: `python -m texsim_evaluation.learning.look DATA_FOLDER`."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import typer
from rich.progress import track

from texsim_evaluation.learning.look.building import save_look
from texsim_evaluation.learning.look.sources import read_sources, read_turns
from texsim_features.look.feature import MODEL_PATH
from texsim_numerics.vectors import Floats


def rebuild(data: Path, out: Path = MODEL_PATH) -> None:
    """Fit `look` to a folder with material-samples/, pertex/ and swatches/."""
    save_look(read_sources(data, _measuring), read_turns(data, _measuring), out)


def _measuring(name: str, measure: Callable[[Path], Floats], paths: Sequence[Path]) -> Floats:
    return np.stack([measure(path) for path in track(paths, f"Measuring {name}")])


if __name__ == "__main__":
    typer.run(rebuild)
