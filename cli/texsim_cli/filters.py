"""What the commands that take --where share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.target import Target

if TYPE_CHECKING:
    from texsim.v1.library import Changes
    from texsim.v1.textures import Condition

Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CONDITION",
        help="KEY=VALUE, KEY=A|B, KEY!=VALUE, KEY<=NUMBER, has:KEY, id^=START or id*=PART. "
        "Repeatable: all must hold.",
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change, and no more.")]
Force = Annotated[bool, typer.Option("--force", help="Accept a filter that looks mistyped.")]


def parsed(where: Sequence[str] | None) -> list["Condition"]:
    from texsim.conditions import parse_condition
    from texsim.errors import InvalidArgument

    try:
        return [parse_condition(text) for text in where or ()]
    except InvalidArgument as error:
        raise typer.BadParameter(str(error)) from None


def name_unknown(keys: Sequence[str]) -> None:
    for key in keys:
        output.complain(f"warning: no texture has the key {key!r}; `texsim keys` lists them")


def check_ids_or_filter(
    ids: Sequence[str] | None, where: Sequence[str] | None, dry_run: bool
) -> None:
    if bool(ids) == bool(where):
        raise typer.BadParameter("give either ids or --where")
    if ids and dry_run:
        raise typer.BadParameter("--dry-run goes with --where")


def report_changes(target: Target, changes: "Changes", verb: str, dry_run: bool) -> None:
    """`verb` is "deleted" or "updated". Exits with status 1 if any texture failed."""
    name_unknown(changes.unknown_keys)
    if target.json:
        output.print_json({verb: changes.changed, **vars(changes), "dry_run": dry_run})
    else:
        for id in changes.ids if dry_run else ():
            output.say(f"would be {verb}: {id}")
        output.say(summary(target.collection, changes, verb, dry_run))
    output.report_failures(changes.failures)


def summary(title: str, changes: "Changes", verb: str, dry_run: bool) -> str:
    counts = {verb: changes.changed, "unchanged": changes.unchanged, "failed": changes.failed}
    parts = [f"{count:,} {name}" for name, count in counts.items() if count or name == verb]
    return f"{title}{' (dry run, nothing changed)' if dry_run else ''}: {', '.join(parts)}"
