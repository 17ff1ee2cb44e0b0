"""texsim collection ..."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.target import Dask, Target, with_target

if TYPE_CHECKING:
    from texsim_client import Collection

app = typer.Typer()
group = typer.Typer(help="List, change and delete collections.", no_args_is_help=True)
app.add_typer(group, name="collection")

Features = Annotated[list[str] | None, typer.Option(metavar="F", help="A feature. Repeatable.")]
Ranker = Annotated[
    str,
    typer.Option(metavar="R", help="The default of searches: a feature, or 'look@3 colour@1'."),
]
Defaults = Annotated[
    bool, typer.Option("--add-defaults", help="Add a new collection's features and ranker.")
]


@group.command("list")
@with_target
def list_collections(target: Target) -> None:
    """List the collections."""
    with target.connect() as client:
        _print(list(client.list_collections()), target.json)


@group.command()
@with_target
def create(
    target: Target,
    feature: Features = None,
    size: Annotated[int | None, typer.Option(metavar="N", help="[default: 1024]")] = None,
    ranker: Ranker = "",
) -> None:
    """Create the empty collection named by --collection."""
    with target.connect(creates=True) as client:
        _print([client.create_collection(feature or (), size=size, ranker=ranker)], target.json)


@group.command()
@with_target
def update(
    target: Target,
    add: Features = None,
    drop: Features = None,
    ranker: Ranker = "",
    add_defaults: Defaults = False,
    dask: Dask = None,
) -> None:
    """Change the features or the ranker. New features are extracted from the stored originals."""
    if not (add or drop or ranker or add_defaults):
        raise typer.BadParameter("give --add, --drop, --ranker or --add-defaults")
    with target.connect(dask) as client:
        operation = client.update_collection(
            add=add or (), drop=drop or (), ranker=ranker, add_defaults=add_defaults
        )
        if unreadable := output.wait_for(client, operation).unreadable:
            output.complain(
                f"no readable image to extract from: {output.counted(unreadable, 'texture')}"
            )
        _print([client.get_collection()], target.json)


@group.command()
@with_target
def delete(
    target: Target, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False
) -> None:
    """Delete the collection named by --collection, with its originals and ground truths."""
    with target.connect() as client:
        textures = output.counted(client.get_collection().texture_count, "texture")
        if not yes:
            typer.confirm(f"Delete {target.collection!r} and its {textures}?", abort=True, err=True)
        client.delete_collection()
    if target.json:
        output.print_json({"deleted": target.collection})
    else:
        output.say(f"deleted {target.collection} and its {textures}")


def _print(collections: Sequence["Collection"], as_json: bool) -> None:
    if as_json:
        output.print_json({"collections": collections})
        return
    rows = (
        (
            collection.name,
            f"{collection.texture_count:,}",
            collection.size,
            collection.ranker,
            " ".join(f.name + ("(trained)" if f.trained else "") for f in collection.features),
        )
        for collection in collections
    )
    output.print_table(["collection", ">textures", ">size", "ranker", "features"], rows)
