"""texsim train, texsim operation ..."""

from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.target import Dask, Target, with_target

if TYPE_CHECKING:
    from texsim_client import Operation

app = typer.Typer()
group = typer.Typer(help="Watch and cancel long work.", no_args_is_help=True)
app.add_typer(group, name="operation")


@app.command()
@with_target
def train(
    target: Target,
    truth: Annotated[str, typer.Option(metavar="NAME", help="Fit the ranker to this truth.")] = "",
    feature: Annotated[
        str, typer.Option(metavar="F", help="[default: the collection's first that suits]")
    ] = "",
    dask: Dask = None,
) -> None:
    """Fit the collection's own ranker to judgements, or its own texton dictionary."""
    with target.connect(dask) as client:
        training = output.wait_for(client, client.train(feature, truth=truth)).training
    assert training is not None
    if target.json:
        output.print_json(training)
        return
    output.say(f"{training.feature}: fitted to {output.counted(training.textures, 'texture')}")
    if training.measure:
        scores = f"{training.before:.3f} before, {training.after:.3f} after"
        output.say(f"cross-validated {training.measure}: {scores}")
    output.say("now in use" if training.replaced else "not clearly better, so the old ranker stays")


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
