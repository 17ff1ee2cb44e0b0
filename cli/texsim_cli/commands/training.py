"""texsim train, texsim operation ..."""

from typing import TYPE_CHECKING, Annotated

import typer

from texsim.rankers import parse_ranker
from texsim_cli import output
from texsim_cli.target import Dask, Target, with_target

if TYPE_CHECKING:
    from texsim_client import Collection, Operation, Training

app = typer.Typer()
group = typer.Typer(help="Watch and cancel long work.", no_args_is_help=True)
app.add_typer(group, name="operation")


@app.command()
@with_target
def train(
    target: Target,
    truth: Annotated[str, typer.Option(metavar="NAME", help="Fit the ranker to this truth.")] = "",
    feature: Annotated[
        list[str] | None,
        typer.Option(metavar="F", help="A feature or a mix. [default: the collection's ranker]"),
    ] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Put back what the last training replaced.")
    ] = False,
    dask: Dask = None,
) -> None:
    """Fit the collection's own ranker to judgements, or its own texton dictionary."""
    if undo and (truth or feature):
        raise typer.BadParameter("--undo takes neither --truth nor --feature")
    with target.connect(dask) as client:
        if undo:
            output.wait_for(client, client.undo_training())
            _print_undone(client.get_collection(), target.json)
            return
        training = output.wait_for(client, client.train(feature or (), truth=truth)).training
    assert training is not None
    _print_training(training, target.json)


def _print_undone(collection: "Collection", as_json: bool) -> None:
    if as_json:
        output.print_json(collection)
    else:
        output.say(f"undone; searches use {collection.ranker}")


def _print_training(training: "Training", as_json: bool) -> None:
    if as_json:
        output.print_json(training)
        return
    output.say(f"{training.feature}: fitted to {output.counted(training.textures, 'texture')}")
    if training.measure:
        scores = f"{training.before:.3f} before, {training.after:.3f} after"
        output.say(f"cross-validated {training.measure}: {scores}")
    if not training.replaced:
        output.say("not clearly better, so the old ranker stays")
        return
    if training.feature in parse_ranker(training.ranker):
        output.say("now in use")
    else:
        output.say(
            f"now in use with --feature {training.feature}; the default is {training.ranker}"
        )
    output.say("to go back: texsim train --undo")


@group.command("list")
@with_target
def list_operations(target: Target) -> None:
    """List the operations of every collection, oldest first."""
    with target.connect() as client:
        operations = list(client.list_operations())
    if target.json:
        output.print_json({"operations": operations})
        return
    rows = (
        (
            each.name,
            each.collection,
            each.kind,
            f"{each.create_time.astimezone():%Y-%m-%d %H:%M}",
            each.state,
            _detail(each),
        )
        for each in operations
    )
    output.print_table(["operation", "collection", "kind", "started", "state", "detail"], rows)


def _detail(operation: "Operation") -> str:
    if operation.state == "running":
        return f"{operation.stage} {operation.completed}/{operation.total}"
    return operation.error.message if operation.error else ""


@group.command()
@with_target
def cancel(target: Target, name: Annotated[str, typer.Argument(metavar="OPERATION")]) -> None:
    """Ask an operation to stop."""
    with target.connect() as client:
        client.cancel_operation(name)
        if target.json:
            output.print_json(client.get_operation(name))
