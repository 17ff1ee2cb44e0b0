"""texsim duplicates"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.filters import Where, name_unknown, parsed
from texsim_cli.target import Dask, Target, with_target

if TYPE_CHECKING:
    from texsim.v1.library import Copy, DuplicateGroup
    from texsim_client import Client

GROUPS_DRAWN, COPIES_DRAWN = 100, 8

app = typer.Typer()


@app.command()
@with_target
def duplicates(
    target: Target,
    where: Where = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the groups, one to a row.")
    ] = None,
    dask: Dask = None,
) -> None:
    """Find copies: the same picture, perhaps resized, encoded again or slightly cropped."""
    from texsim_cli.sheet import check_name

    conditions = parsed(where)
    if sheet:
        check_name(sheet)
    with target.connect(dask) as client:
        with output.progress_bar() as show:
            show("comparing", 0, 0)
            found = client.find_duplicates(conditions)
        if sheet:
            _draw(client, found.groups, sheet)
    name_unknown(found.unknown_keys)
    if target.json:
        output.print_json(found)
        return
    rows = [
        (number, copy.id, _described(copy))
        for number, group in enumerate(found.groups, 1)
        for copy in group.textures
    ]
    if rows:
        output.print_table([">group", "id", "image"], rows)
    groups, among = (
        output.counted(len(found.groups), "group"),
        output.counted(found.compared, "texture"),
    )
    skipped = f"; {found.skipped:,} more have no image to compare" if found.skipped else ""
    output.say(f"{target.collection}: {groups} of copies among {among}{skipped}")


def _described(copy: "Copy") -> str:
    size = "the same file" if copy.identical else f"{copy.byte_count / 1000:,.0f} kB"
    return f"{copy.width} x {copy.height}, {size}"


def _draw(client: "Client", groups: Sequence["DuplicateGroup"], path: Path) -> None:
    from texsim_cli.sheet import draw_rows

    def tile(copy: "Copy") -> tuple[bytes, str, str]:
        return client.get_image(copy.id, thumbnail=True), copy.id, _described(copy)

    rows = [list(map(tile, group.textures[:COPIES_DRAWN])) for group in groups[:GROUPS_DRAWN]]
    draw_rows(rows, path)
    if sum(map(len, rows)) < sum(len(group.textures) for group in groups):
        output.complain(
            f"the sheet shows up to {COPIES_DRAWN} each of the first {GROUPS_DRAWN} groups"
        )
