"""texsim catalogue, and the options that it shares with ingest"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.filters import DryRun, summary
from texsim_cli.target import Target, with_target

if TYPE_CHECKING:
    from texsim.v1.library import UnmatchedRow

SHOWN = 20

IdColumn = Annotated[
    str,
    typer.Option(
        metavar="HEADING",
        help="The catalogue's column of ids or file names. [default: the one that names the most]",
    ),
]
ListColumns = Annotated[
    list[str] | None,
    typer.Option(metavar="HEADING", help="A catalogue's column of lists, like tags. Repeatable."),
]
Worksheet = Annotated[str, typer.Option(metavar="NAME", help="The catalogue's sheet.")]

app = typer.Typer()


@app.command()
@with_target
def catalogue(
    target: Target,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, xlsx or JSON.")],
    id_column: IdColumn = "",
    list_column: ListColumns = None,
    worksheet: Worksheet = "",
    replace: Annotated[
        bool, typer.Option("--replace", help="Take out the keys that are not in the table.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Give each row of a table, as metadata, to the stored texture that it names."""
    with target.connect() as client:
        report = client.apply_catalogue(
            file,
            id_column=id_column,
            list_columns=list_column or (),
            sheet=worksheet,
            replace=replace,
            dry_run=dry_run,
        )
    if target.json:
        output.print_json({"updated": report.changes.changed, **vars(report), "dry_run": dry_run})
    else:
        title = f"{target.collection}, by the column {report.id_column!r}"
        output.say(summary(title, report.changes, "updated", dry_run))
    name_unmatched_rows(report.unmatched_rows, report.unmatched_row_count)
    name_unmatched_textures(report.unmatched_textures, report.unmatched_texture_count)
    output.report_failures(report.changes.failures)


def name_unmatched_rows(rows: Sequence["UnmatchedRow"], count: int) -> None:
    for row in rows[:SHOWN]:
        output.complain(f"warning: row {row.row}, {row.name!r}, is left out: {row.reason}")
    if count > SHOWN:
        output.complain(f"warning: and {count - SHOWN:,} more rows; see --json")


def name_unmatched_textures(ids: Sequence[str], count: int) -> None:
    if count:
        listed = ", ".join(ids[:SHOWN]) + (", ...; see --json" if count > SHOWN else "")
        output.complain(f"warning: no row for {output.counted(count, 'texture')}: {listed}")
