"""texsim count, texsim keys, texsim values, texsim metadata"""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated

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

app = typer.Typer()


@app.command()
@with_target
def count(target: Target, where: Where = None) -> None:
    """Count the textures of a collection."""
    conditions = parsed(where)
    with target.connect() as client:
        counted = client.count_textures(conditions)
    name_unknown(counted.unknown_keys)
    output.print_json(counted if target.json else counted.count)


@app.command()
@with_target
def keys(target: Target, where: Where = None) -> None:
    """List the metadata keys, with how many textures have each."""
    conditions = parsed(where)
    with target.connect() as client:
        found = client.list_keys(conditions)
    name_unknown(found.unknown_keys)
    if target.json:
        output.print_json(found)
        return
    rows = []
    for key in found.keys:
        numbers = f"{key.minimum:g} to {key.maximum:g}" if key.number_count else ""
        rows.append((key.key, f"{key.count:,}", f"{key.value_count:,}", numbers))
    output.print_table(["key", ">textures", ">values", "numbers"], rows)


@app.command()
@with_target
def values(
    target: Target, key: Annotated[str, typer.Argument(metavar="KEY")], where: Where = None
) -> None:
    """List a metadata key's values, with how many textures have each."""
    from texsim.v1.textures import Condition, Operator

    conditions = parsed(where)
    with target.connect() as client:
        found = list(client.list_values(key, conditions))
        present = Condition(key, [], operator=Operator.PRESENT)
        unknown_keys = client.count_textures([*conditions, present]).unknown_keys
    name_unknown(unknown_keys)
    if target.json:
        output.print_json({"values": found, "unknown_keys": unknown_keys})
    else:
        output.print_table([key, ">textures"], ((v.value, f"{v.count:,}") for v in found))


@app.command()
@with_target
def metadata(
    target: Target,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    where: Where = None,
    entries: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Repeatable. A repeated key makes a list."),
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="Take this out. Repeatable.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Take out all that is not set.")
    ] = False,
    dry_run: DryRun = False,
    force: Force = False,
) -> None:
    """Change the metadata of stored textures, by id or by filter."""
    from texsim.v1.library import Changes
    from texsim_client import TextureUpdate

    check_ids_or_filter(ids, where, dry_run)
    if not (entries or remove or replace):
        raise typer.BadParameter("give --set, --remove or --replace")
    given, conditions = _metadata(entries or ()), parsed(where)
    with target.connect() as client:
        if ids:
            updates = (TextureUpdate(id, given, remove or (), replace) for id in ids)
            changes = Changes.of(client.update_textures(updates))
        else:
            changes = client.update_matching(
                conditions,
                given,
                remove=remove or (),
                replace=replace,
                dry_run=dry_run,
                force=force,
            )
    report_changes(target, changes, "updated", dry_run)


def _metadata(entries: Sequence[str]) -> dict[str, str | list[str]]:
    lists = defaultdict(list)
    for key, value in map(metadata_entry, entries):
        lists[key].append(value)
    return {key: listed if len(listed) > 1 else listed[0] for key, listed in lists.items()}


def metadata_entry(text: str) -> tuple[str, str]:
    key, equals, value = unicodedata.normalize("NFC", text).partition("=")
    if not key.strip() or not equals:
        raise typer.BadParameter(f"metadata is KEY=VALUE, not {text!r}")
    return key.strip(), value.strip()
