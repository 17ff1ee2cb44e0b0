"""texsim list, texsim get, texsim delete"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.filters import (
    DryRun,
    Force,
    Where,
    check_ids_or_filter,
    name_unknown,
    parsed,
    report_changes,
)
from texsim_cli.target import Target, with_target

if TYPE_CHECKING:
    from texsim_client import Texture

app = typer.Typer()


@app.command("list")
@with_target
def list_textures(target: Target, where: Where = None) -> None:
    """List the textures of a collection."""
    conditions = parsed(where)
    with target.connect() as client:
        textures = list(client.list_textures(conditions))
        unknown_keys = client.count_textures(conditions).unknown_keys if conditions else []
    name_unknown(unknown_keys)
    if target.json:
        output.print_json({"textures": textures, "unknown_keys": unknown_keys})
    else:
        for texture in textures:
            _print(texture)


@app.command()
@with_target
def get(
    target: Target,
    id: Annotated[str, typer.Argument(metavar="ID")],
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the original to this new file.")
    ] = None,
) -> None:
    """Show one texture, and perhaps save its original."""
    with target.connect() as client:
        texture = client.get_texture(id)
        if save:
            original = client.get_image(id)
            with save.open("xb") as file:
                file.write(original)
    if target.json:
        output.print_json(texture)
    else:
        _print(texture)


@app.command()
@with_target
def delete(
    target: Target,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    where: Where = None,
    dry_run: DryRun = False,
    force: Force = False,
) -> None:
    """Delete textures, by id or by filter."""
    check_ids_or_filter(ids, where, dry_run)
    if not ids:
        conditions = parsed(where)
        with target.connect() as client:
            changes = client.delete_matching(conditions, dry_run=dry_run, force=force)
        report_changes(target, changes, "deleted", dry_run)
        return
    with target.connect() as client:
        results = client.delete_textures(dict.fromkeys(ids))
    deleted = sum(result.error is None for result in results)
    if target.json:
        output.print_json({"deleted": deleted, "results": results})
    else:
        output.say(f"{target.collection}: {deleted:,} deleted")
    output.report_failures(results)


def _print(texture: "Texture") -> None:
    output.say(f"{texture.id}\t{output.listed(texture.metadata)}".rstrip("\t"))
