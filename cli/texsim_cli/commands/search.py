"""texsim search, texsim compare"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.filters import Where, name_unknown, parsed
from texsim_cli.target import Target, with_target

if TYPE_CHECKING:
    from texsim.v1.textures import Condition
    from texsim_client import Client, Hit, Region

app = typer.Typer()


@app.command()
@with_target
def search(
    target: Target,
    images: Annotated[
        list[Path] | None, typer.Argument(metavar="[IMAGE]...", help="What to look for.")
    ] = None,
    id: Annotated[
        list[str] | None,
        typer.Option("--id", metavar="ID", help="A stored texture to look for. Repeatable."),
    ] = None,
    unlike: Annotated[
        list[str] | None,
        typer.Option(metavar="ID|IMAGE", help="An example of what is not wanted. Repeatable."),
    ] = None,
    feature: Annotated[
        list[str] | None,
        typer.Option(
            metavar="F[@WEIGHT]",
            help="Repeat it to weigh several. [default: the collection's ranker]",
        ),
    ] = None,
    n: Annotated[int, typer.Option("-n", metavar="N", help="How many hits.")] = 10,
    offset: Annotated[int, typer.Option(metavar="N", help="Skip this many hits.")] = 0,
    where: Where = None,
    max_distance: Annotated[
        float | None, typer.Option(metavar="D", help="Leave out what is farther.")
    ] = None,
    group_by: Annotated[
        str, typer.Option(metavar="KEY", help="One hit for each value of this metadata.")
    ] = "",
    diversity: Annotated[
        float, typer.Option(metavar="0..1", help="Prefer hits that differ from each other.")
    ] = 0.0,
    materials: Annotated[
        bool, typer.Option("--materials", help="Find a PBR material once, by its colour map.")
    ] = False,
    region: Annotated[
        str | None,
        typer.Option(metavar="X,Y,W,H", help="Query with this part, in fractions of the image."),
    ] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Never approximate.")] = False,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the query beside its hits.")
    ] = None,
) -> None:
    """Find the textures that look most like some images or stored textures."""
    from texsim_client import query

    images, ids = images or [], id or []
    unwanted = [Path(text) if Path(text).is_file() else text for text in unlike or ()]
    if not (images or ids):
        raise typer.BadParameter("give an IMAGE or --id")
    if region and len(images) + len(ids) > 1:
        raise typer.BadParameter("--region takes one IMAGE or --id")
    files = [each for each in (*images, *unwanted) if isinstance(each, Path)]
    if sheet and sheet.exists() and any(map(sheet.samefile, files)):
        raise typer.BadParameter("--sheet would overwrite the query: name another file")
    weights = _weights(feature or ())
    conditions = parsed(where) + ([_only_colour_maps()] if materials else [])
    part = _region(region) if region else None
    wanted = [query(image, region=part) for image in images]
    wanted += [query(id=stored, region=part) for stored in ids]
    with target.connect() as client:
        result = client.search(
            like=wanted,
            unlike=unwanted,
            feature=weights,
            n=n,
            where=conditions,
            exact=exact,
            offset=offset,
            max_distance=max_distance,
            group_by=group_by,
            diversity=diversity,
        )
        if sheet:
            original = images[0].read_bytes() if images else client.get_image(ids[0])
            draw_hits(client, original, part, result.hits, sheet)
    name_unknown(result.unknown_keys)
    if target.json:
        output.print_json(
            {"hits": result.hits, "exact": result.exact, "unknown_keys": result.unknown_keys}
        )
    else:
        print_hits(result.hits, offset)


@app.command()
@with_target
def compare(
    target: Target,
    images: Annotated[list[Path] | None, typer.Argument(metavar="[IMAGE]...")] = None,
    id: Annotated[
        list[str] | None, typer.Option("--id", metavar="ID", help="A stored texture.")
    ] = None,
    feature: Annotated[
        str, typer.Option(metavar="F", help="[default: the collection's ranker]")
    ] = "",
) -> None:
    """Print the distance between two textures: files, stored ones, or one of each."""
    from texsim_client import query

    pair = [*map(query, images or ()), *(query(id=stored) for stored in id or ())]
    if len(pair) != 2:
        raise typer.BadParameter("name two textures, each as an IMAGE or with --id")
    with target.connect() as client:
        distance = client.compare(*pair, feature=feature)
    output.print_json({"distance": distance} if target.json else distance)


def print_hits(hits: Sequence["Hit"], offset: int = 0) -> None:
    if not hits:
        output.say("no textures match")
        return
    rows = (
        (rank, hit.id, f"{hit.distance:.4f}", output.listed(hit.metadata))
        for rank, hit in enumerate(hits, offset + 1)
    )
    output.print_table([">rank", "id", ">distance", "metadata"], rows)


def draw_hits(
    client: "Client", query: bytes, region: "Region | None", hits: Sequence["Hit"], path: Path
) -> None:
    from dataclasses import astuple

    from texsim_cli.sheet import draw_sheet
    from texsim_features import Region
    from texsim_features.decoding import StoredImage, read_image
    from texsim_features.thumbnails import thumbnail

    decoded = read_image(StoredImage(query))  # the server has just accepted it
    pixels, opacity = decoded.pixels, decoded.opacity
    if region:
        crop = Region(*astuple(region)).crop
        pixels, opacity = crop(pixels), None if opacity is None else crop(opacity)
    tiles = [(hit.id, hit.distance, client.get_image(hit.id, thumbnail=True)) for hit in hits]
    draw_sheet(thumbnail(pixels, opacity=opacity), tiles, path)


def _weights(features: Sequence[str]) -> dict[str, float]:
    from texsim.errors import InvalidArgument
    from texsim.rankers import parse_ranker

    try:
        return parse_ranker(features)
    except InvalidArgument as error:
        raise typer.BadParameter(str(error)) from None


def _only_colour_maps() -> "Condition":
    """Negated, so that it also admits the textures that are in no material."""
    from texsim.v1.textures import Condition
    from texsim_cli.materials import MAP, OTHER_MAPS

    return Condition(MAP, OTHER_MAPS, negate=True)


def _region(text: str) -> "Region":
    from texsim_client import Region

    try:
        return Region(*map(float, text.split(",")))
    except (TypeError, ValueError):
        raise typer.BadParameter(f"a region is like 0.25,0.25,0.5,0.5, not {text!r}") from None
