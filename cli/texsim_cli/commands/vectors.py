"""texsim vectors ..."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import judgement_files, output
from texsim_cli.target import Target, with_target

if TYPE_CHECKING:
    from texsim_client import Client, SuppliedFeature

group = typer.Typer(help="Give stored textures vectors of your own.", no_args_is_help=True)


@group.command()
@with_target
def add(
    target: Target,
    name: str,
    file: Annotated[Path, typer.Argument(help="npy, npz, or a table with the ids first.")],
    metric: Annotated[
        str,
        typer.Option(metavar="NAME", help="euclidean, cosine or chi-square. [default: euclidean]"),
    ] = "",
    ids: Annotated[
        Path | None, typer.Option(metavar="FILE", help="One a line, if the file has none.")
    ] = None,
    part: judgement_files.Part = "",
    skip_unknown: Annotated[
        bool, typer.Option("--skip-unknown", help="Leave out ids that no texture has.")
    ] = False,
    update: Annotated[
        bool, typer.Option("--update", help="NAME exists: add to its vectors, or overwrite them.")
    ] = False,
) -> None:
    """Store the vectors in FILE as the feature NAME, to search by and to evaluate."""
    from texsim_client import Item, SuppliedFeature
    from texsim_evaluation.errors import InputError
    from texsim_evaluation.matching import find_ids, match_ids
    from texsim_evaluation.reading.vectors import read_vectors

    try:
        written, vectors = read_vectors(file, judgement_files.ids_in(ids), part or None)
        if metric == "chi-square" and vectors.min() < 0:
            raise InputError("a chi-square vector cannot have negative values")
        with target.connect() as client:
            stored = list(client.sources())
            found = find_ids(written, stored) if skip_unknown else {}
            rows = [row for row, id in enumerate(written) if id in found] or range(len(written))
            matched = match_ids([written[row] for row in rows], stored)
            _provide(client, SuppliedFeature(name, metric, vectors.shape[1]), update)
            items = (
                Item(id, vectors={name: vectors[row]})
                for id, row in zip(matched, rows, strict=True)
            )
            results = client.ingest(items)
    except InputError as error:
        hint = judgement_files.hint(error.field, error.options)
        raise ValueError(f"{file}: {error}{hint}") from None

    count, skipped = sum(not result.error for result in results), len(written) - len(matched)
    if skipped:
        output.complain(f"left out {output.counted(skipped, 'unknown id')}")
    if target.json:
        output.print_json({"feature": name, "stored": count, "skipped": skipped})
    else:
        output.say(f"stored {name} for {count:,} of {output.counted(len(stored), 'texture')}")
    output.report_failures(results)


def _provide(client: "Client", wanted: "SuppliedFeature", update: bool) -> None:
    """Adds the feature, or checks that the one of its name may be written to."""
    features = {feature.name: feature for feature in client.get_collection().features}
    existing = features.get(wanted.name)
    if existing is None:
        new = replace(wanted, metric=wanted.metric or "euclidean")
        client.wait(client.update_collection(add_supplied=[new]))
    elif not existing.supplied:
        raise ValueError(f"texsim computes {wanted.name} itself: choose another name")
    elif not update:
        raise ValueError(f"{wanted.name} exists: give --update to write to it, or another name")
    elif wanted.metric not in ("", existing.metric):
        raise ValueError(f"{wanted.name} has the metric {existing.metric}, not {wanted.metric}")
