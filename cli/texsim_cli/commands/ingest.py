"""texsim ingest"""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.commands.catalogue import IdColumn, ListColumns, Worksheet
from texsim_cli.commands.metadata import metadata_entry
from texsim_cli.target import Dask, NoData, Target, with_target

if TYPE_CHECKING:
    from texsim_cli.folders.planning import Plan, Policy
    from texsim_cli.folders.walking import Survey
    from texsim_client import Client

app = typer.Typer()


@app.command()
@with_target
def ingest(
    target: Target,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    feature: Annotated[
        list[str] | None,
        typer.Option(
            metavar="F", help="A feature. Repeatable. [default: look, perceptual, colour]"
        ),
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(metavar="N", help="A new collection's working size. [default: 1024]"),
    ] = None,
    metadata: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Set on each image. Repeatable.")
    ] = None,
    catalogue: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table whose rows are the files' metadata."),
    ] = None,
    id_column: IdColumn = "",
    list_column: ListColumns = None,
    worksheet: Worksheet = "",
    prefix: Annotated[str, typer.Option(metavar="TEXT", help="Put this before every id.")] = "",
    include: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Take only these files. Repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Leave these out. Repeatable.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite textures that came from another folder.")
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Delete the textures whose files have gone.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan, and change nothing.")
    ] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep the collection in step, until Ctrl-C.")
    ] = False,
    dask: Dask = None,
) -> None:
    """Bring a collection into step with files and folders, creating it if it is new.

    An image's id is its path below the folder given, without its extension. Only new and edited
    files are sent; a renamed one keeps its metadata.
    """
    from texsim_cli.folders import reporting
    from texsim_cli.folders.planning import Policy, make_plan
    from texsim_cli.folders.selection import Selection
    from texsim_cli.folders.walking import survey

    if watch and dry_run:
        raise typer.BadParameter("give --watch or --dry-run, not both")
    if (id_column or list_column or worksheet) and not catalogue:
        raise typer.BadParameter("--id-column, --list-column and --worksheet need --catalogue")
    # A large library makes many lasting objects, which frequent collections would scan in vain.
    gc.set_threshold(50_000)
    labels = dict(map(metadata_entry, metadata or ()))
    walk = partial(survey, paths, Selection(include or (), exclude or ()), prefix)
    report = partial(
        reporting.report, collection=target.collection, as_json=target.json, is_dry_run=dry_run
    )

    def policy_for(found: "Survey") -> Policy:
        policy = Policy(lambda file: labels, replace, prune)
        if not (catalogue and found.files):
            return policy
        from texsim_cli.folders.cataloguing import with_catalogue
        from texsim_server.library.catalogues import Catalogue

        content = catalogue.read_bytes()
        table = Catalogue(content, catalogue.name, id_column, list_column or (), worksheet)
        return with_catalogue(policy, table, found)

    def keep_up(client: "Client") -> "Plan":
        found = walk()
        return _carry_out(client, found, policy_for(found))

    if watch:
        from texsim_cli.folders import watching

        for path in [*paths, catalogue] if catalogue else paths:
            path.stat()  # a mistyped name is an error, not something to wait for
        with suppress(KeyboardInterrupt), target.connect(dask, creates=True) as client:
            _prepare(client, feature or [], size)
            watching.watch(paths, partial(keep_up, client), report)
        return

    found = walk()
    if not found.files and not found.problems:
        skipped = f": {reporting.skipped_text(found.skipped)}" if found.skipped else ""
        spared = "; nothing was pruned" if prune else ""
        raise ValueError(f"found no images in a format that texsim reads{skipped}{spared}")
    policy = policy_for(found)
    if not found.files:
        plan = make_plan(None, found, policy)
    elif dry_run:
        with _if_there_is_data(target) as reader:
            plan = make_plan(reader, found, policy)
    else:
        with target.connect(dask, creates=True) as client:
            _prepare(client, feature or [], size)
            plan = _carry_out(client, found, policy)
    report(plan)
    if any(step.error for step in plan.steps):
        raise SystemExit(1)


def _carry_out(client: "Client", found: "Survey", policy: "Policy") -> "Plan":
    from texsim_cli.folders.applying import apply_plan
    from texsim_cli.folders.planning import make_plan

    with output.progress_bar() as show:
        show("comparing", 0, 0)
        plan = make_plan(client, found, policy)
        apply_plan(client, plan, show)
    return plan


@contextmanager
def _if_there_is_data(target: Target) -> Iterator["Client | None"]:
    try:
        with target.connect() as client:
            yield client
    except NoData:
        yield None


def _prepare(client: "Client", features: Sequence[str], size: int | None) -> None:
    """Create the collection, or add the features that it lacks."""
    from texsim_client import AlreadyExists

    with suppress(AlreadyExists):
        client.create_collection(features, size=size)
        return
    collection = client.get_collection()
    if size not in (None, collection.size):
        raise ValueError(
            f"collection {collection.name!r} has size {collection.size}, which cannot change: "
            "leave out --size, or name a new --collection"
        )
    if set(features) - {feature.name for feature in collection.features}:
        output.wait_for(client, client.update_collection(add=features))
