"""texsim truth ..."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import judgement_files, output
from texsim_cli.target import Target, with_target

if TYPE_CHECKING:
    from texsim.v1.quality import Truth
    from texsim_client import Client

group = typer.Typer(help="Add and inspect human judgements.", no_args_is_help=True)

Dimensions = Annotated[int, typer.Option(min=1, metavar="N", help="Isomap's dimensions.")]
ExportFile = Annotated[Path, typer.Argument(dir_okay=False, help="Ends in .csv or .json.")]
Overwrite = Annotated[bool, typer.Option("--replace", help="Overwrite FILE.")]


@group.command()
@with_target
def add(
    target: Target,
    name: str,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Text, xlsx, JSON, npy, npz or mat. Several are one a participant."),
    ] = None,
    folders: Annotated[
        bool, typer.Option("--folders", help="No file: each texture's class is its folder.")
    ] = False,
    metadata: Annotated[
        str, typer.Option(metavar="KEY", help="No file: each texture's class is this metadata.")
    ] = "",
    form: judgement_files.Form = "",
    values: judgement_files.Values = "",
    part: judgement_files.Part = "",
    ids: judgement_files.Ids = None,
    first_number: judgement_files.FirstNumber = None,
    column: judgement_files.Columns = None,
    attribute: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A rated attribute to use. Repeatable. [default: all]"),
    ] = None,
    isomap: Annotated[
        bool, typer.Option("--isomap", help="Complete a sparse matrix by Isomap.")
    ] = False,
    dimensions: Dimensions = 8,
    skip_unknown: Annotated[
        bool, typer.Option("--skip-unknown", help="Leave out ids that no texture has.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite NAME.")] = False,
) -> None:
    """Store judgements on the collection's textures as the ground truth NAME."""
    if bool(files) + folders + bool(metadata) != 1:
        raise typer.BadParameter("give one of FILE, --folders and --metadata")
    read = judgement_files.load(files, form, values, part, ids, first_number, column, attribute)
    with target.connect() as client, judgement_files.naming_the_option():
        truth = client.create_truth(
            name,
            read,
            metadata_key=metadata,
            folders=folders,
            isomap=dimensions if isomap else 0,
            skip_unknown=skip_unknown,
            replace=replace,
        )
    if truth.skipped_count:
        output.complain(f"left out {output.counted(truth.skipped_count, 'unknown id')}")
    if target.json:
        output.print_json(truth)
    else:
        _print_table([truth])


@group.command("list")
@with_target
def list_truths(target: Target) -> None:
    """List the ground truths."""
    with target.connect() as client:
        truths = list(client.list_truths())
    if target.json:
        output.print_json({"truths": truths})
    else:
        _print_table(truths)


@group.command()
@with_target
def show(
    target: Target,
    name: str,
    dimensions: Dimensions = 8,
    clusters: Annotated[int, typer.Option(min=1, metavar="N", help="At most this many.")] = 14,
) -> None:
    """Show a ground truth's residual variance by Isomap dimension, and its clusters."""
    with target.connect() as client:
        truth = client.get_truth(name)
        analysis = client.analyse_truth(name, dimensions=dimensions, clusters=clusters)
    members = [cluster.ids for cluster in analysis.clusters]
    if target.json:
        output.print_json({**vars(truth), **vars(analysis), "clusters": members})
        return
    _print_table([truth])
    output.say()
    variances = enumerate(analysis.residual_variances, 1)
    output.print_table(
        [">dimensions", ">residual variance"], [(d, f"{v:.3f}") for d, v in variances]
    )
    output.say(f"correlation of Isomap with the non-zero judgements: {analysis.correlation:.3f}\n")
    rows = [(len(ids), " ".join(ids[:10]) + " ..." * (len(ids) > 10)) for ids in members]
    output.print_table([">cluster size", "textures"], rows)


@group.command()
@with_target
def export(target: Target, name: str, file: ExportFile, replace: Overwrite = False) -> None:
    """Write a ground truth as a file that `texsim truth add` reads back."""
    write_export(target, name, file, replace, lambda client, kind: client.export_truth(name, kind))


def write_export(
    target: Target, name: str, file: Path, replace: bool, fetch: Callable[["Client", str], bytes]
) -> None:
    """`fetch` gives the content, in the format that the file's suffix names."""
    if file.suffix.lower() not in (".csv", ".json"):
        raise typer.BadParameter(f"the file's name ends in .csv or .json, unlike {file}")
    if file.exists() and not replace:
        raise typer.BadParameter(f"{file} exists; give --replace to overwrite it")
    with target.connect() as client:
        file.write_bytes(fetch(client, file.suffix.lower().removeprefix(".")))
    if target.json:
        output.print_json({"exported": name, "file": file})
    else:
        output.say(f"wrote {file}")


@group.command()
@with_target
def delete(target: Target, name: str) -> None:
    """Delete a ground truth. Its evaluations stay in the history."""
    with target.connect() as client:
        client.delete_truth(name)
    if target.json:
        output.print_json({"deleted": name})
    else:
        output.say(f"deleted {name}")


def _print_table(truths: Sequence["Truth"]) -> None:
    rows = (
        (
            truth.name,
            f"{truth.isomap}-D Isomap" if truth.isomap else truth.form,
            f"{truth.texture_count:,}",
            f"{truth.judged_share:.1%}",
            f"{truth.trial_count:,}",
            truth.participant_count or "",
        )
        for truth in truths
    )
    headings = ["truth", "form", ">textures", ">pairs judged", ">trials", ">participants"]
    output.print_table(headings, rows)
    for truth in truths:
        if truth.outdated:
            output.complain(f"{truth.name} is out of date: save it again from its experiment")
