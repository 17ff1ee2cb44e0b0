"""texsim stimuli"""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.target import Json, server_settings

if TYPE_CHECKING:
    from texsim_features import Feature, Vector

app = typer.Typer()

# Each manipulation, and the images whose judgements it is compared with. The grid is the control
# for shuffling, so that the figure shows the loss of long-range structure alone.
BASELINES = {
    "phase-randomised": "original",
    "power-uniformised": "original",
    "blocked": "original",
    "block-shuffled": "blocked",
}
REPORTED = ("original", *BASELINES)
FEWEST_IMAGES, MOST_IMAGES = 3, 5000  # for a report, which compares every pair

Described = Mapping[str, Sequence["Vector"]]  # for each kind of stimulus, a vector a feature


@app.command()
def stimuli(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Images or folders.")],
    to: Annotated[Path | None, typer.Option(metavar="DIR", help="Write DIR/KIND/ID.png.")] = None,
    kind: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help=f"Write only this kind; repeatable. One of {', '.join(REPORTED)}, contours.",
        ),
    ] = None,
    feature: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Report how far its judgements survive; repeatable."),
    ] = None,
    size: Annotated[int, typer.Option(metavar="N", help="Scale the shorter side to this.")] = 1024,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="For phases and shuffles.")] = 0,
    json: Json = False,
) -> None:
    """Remove phase, power or long-range structure from images, and see which features notice."""
    from texsim_cli.folders.walking import survey
    from texsim_features import Feature
    from texsim_features.picture import MAX_SIZE, MIN_SIZE
    from texsim_features.stimuli import KINDS
    from texsim_server.backends import open_executor
    from texsim_server.extraction.executors import in_order

    if not to and (kind or not feature):
        raise typer.BadParameter("give --to DIR to write images, or only --feature for a report")
    if unknown := [name for name in kind or () if name not in KINDS]:
        raise typer.BadParameter(f"there is no kind {unknown[0]!r}; use {', '.join(KINDS)}")
    if not MIN_SIZE <= size <= MAX_SIZE:
        raise typer.BadParameter(f"--size must be {MIN_SIZE} to {MAX_SIZE}")
    features = list({f.spec: f for f in map(Feature.parse, feature or ())}.values())
    found = survey(paths)
    files, problems = {id: file.path for id, file in found.files.items()}, found.problems
    if to:  # what an earlier run wrote is no input to this one
        written = {(to / name).resolve() for name in KINDS}
        files = {id: f for id, f in files.items() if written.isdisjoint(f.resolve().parents)}
    if not files and not problems:
        raise ValueError("found no images" + (f" outside the stimuli in {to}" if to else ""))
    if features:
        _check_count(len(files), problems)

    folders = {name: to / name for name in kind or KINDS} if to else {}
    jobs = (
        (file, {name: folder / f"{id}.png" for name, folder in folders.items()}, size, seed)
        for id, file in files.items()
    )
    described = []
    with (
        closing(open_executor(None, server_settings({}).workers)) as executor,
        output.progress_bar() as show,
    ):
        outcomes = zip(files, in_order(executor, _process, features, jobs), strict=True)
        for done, (id, outcome) in enumerate(outcomes, 1):
            show("Images", done, len(files))
            if isinstance(outcome, str):
                problems[id] = outcome
            else:
                described.append(outcome)
    if features:
        _check_count(len(described), problems)

    survival = {f.spec: _survival(described, index, f) for index, f in enumerate(features)}
    if json:
        results = [{"feature": spec, "survival": shares} for spec, shares in survival.items()]
        output.print_json({"images": len(described), "results": results})
    else:
        _print_summary(len(described), to, survival)
    _name_problems(problems)
    if problems:
        raise SystemExit(1)


def _process(
    features: Sequence["Feature"], file: Path, targets: Mapping[str, Path], size: int, seed: int
) -> Described | str:
    """Write one image's stimuli and describe them, or say why that failed."""
    from texsim_features import ImageError, Picture
    from texsim_features.decoding import encode_array
    from texsim_features.stimuli import stimulus

    vectors = {}
    try:
        source = Picture.open(file, size)
        for kind in dict.fromkeys([*targets, *(REPORTED if features else ())]):
            pixels = stimulus(source, kind, seed)
            if kind in targets:
                _write_new(targets[kind], encode_array(pixels))
            if kind in REPORTED:
                picture = Picture(pixels, size)
                vectors[kind] = [feature.extract(picture) for feature in features]
    except (ImageError, OSError) as error:
        return str(error)
    return vectors


def _write_new(path: Path, content: bytes) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    elif path.read_bytes() != content:
        raise FileExistsError(f"{path} holds another image: remove it, or choose another --to")


def _survival(
    described: Sequence[Described], position: int, feature: "Feature"
) -> dict[str, float | None]:
    """The share of pair-of-pairs judgements that each manipulation leaves unchanged.

    None where the feature's distances tie in every trial.
    """
    import numpy as np

    from texsim_evaluation import trial_agreement
    from texsim_evaluation.distances import distance_matrix
    from texsim_evaluation.measures.trials import derive_trials

    distances = {
        kind: distance_matrix([image[kind][position] for image in described], feature.metric)
        for kind in REPORTED
    }
    shares = {}
    for kind, baseline in BASELINES.items():
        agreed = trial_agreement(distances[kind], derive_trials(-distances[baseline]))
        shares[kind] = None if np.isnan(agreed).all() else float(np.nanmean(agreed))
    return shares


def _check_count(images: int, problems: Mapping[str, str]) -> None:
    if not FEWEST_IMAGES <= images <= MOST_IMAGES:
        _name_problems(problems)
        raise ValueError(
            f"a report needs {FEWEST_IMAGES} to {MOST_IMAGES:,} images, not {images:,}"
        )


def _name_problems(problems: Mapping[str, str]) -> None:
    for id, problem in problems.items():
        output.complain(f"error: {id}: {problem}")


def _print_summary(
    images: int, to: Path | None, survival: Mapping[str, Mapping[str, float | None]]
) -> None:
    if to:
        output.say(f"The stimuli of {output.counted(images, 'image')} are in {to}.")
    if survival:
        output.say(f"Pair-of-pairs judgements of {images:,} images that survive; chance is 50%.")
        output.say("Block-shuffled is compared with blocked, the rest with the originals.\n")
        rows = (
            [spec, *("tied" if share is None else f"{share:.1%}" for share in shares.values())]
            for spec, shares in survival.items()
        )
        output.print_table(["feature", *(f">{kind}" for kind in BASELINES)], rows)
