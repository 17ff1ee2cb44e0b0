"""texsim search, texsim compare"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.target import Target, with_target

if TYPE_CHECKING:
    from texsim.v1.textures import Condition
    from texsim_client import Client, Hit, Region

app = typer.Typer()


@app.command()
@with_target
def search(
    target: Target,
    image: Annotated[Path | None, typer.Argument(metavar="[IMAGE]", help="The query.")] = None,
    id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Query with a stored texture instead.")
    ] = None,
    feature: Annotated[
        list[str] | None,
        typer.Option(
            metavar="F[@WEIGHT]",
            help="Repeat it to weigh several. [default: the collection's first]",
        ),
    ] = None,
    n: Annotated[int, typer.Option("-n", metavar="N", help="How many hits.")] = 10,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="CONDITION", help="KEY=VALUE, KEY=A|B or KEY!=VALUE. Repeatable."),
    ] = None,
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
    """Find the textures that look most like an image or a stored texture."""
    if (image is None) == (id is None):
        raise typer.BadParameter("give either an IMAGE or --id")
    if sheet and image and sheet.exists() and sheet.samefile(image):
        raise typer.BadParameter("--sheet would overwrite the query: name another file")
    weights = dict(map(_weighted, feature or ()))
    conditions = [_condition(text) for text in where or ()]
    if materials:
        conditions.append(_only_colour_maps())
    part = _region(region) if region else None
    with target.connect() as client:
        result = client.search(
            image, id=id, region=part, feature=weights, n=n, where=conditions, exact=exact
        )
        if sheet:
            original = image.read_bytes() if image else client.get_image(id or "")
            draw_hits(client, original, part, result.hits, sheet)
    if target.json:
        output.print_json({"hits": result.hits, "exact": result.exact})
    else:
        print_hits(result.hits)


@app.command()
@with_target
def compare(
    target: Target,
    images: Annotated[list[Path] | None, typer.Argument(metavar="[IMAGE]...")] = None,
    id: Annotated[
        list[str] | None, typer.Option("--id", metavar="ID", help="A stored texture.")
    ] = None,
    feature: Annotated[
        str, typer.Option(metavar="F", help="[default: the collection's first]")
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


def print_hits(hits: Sequence["Hit"]) -> None:
    if not hits:
        output.say("no textures match")
        return
    rows = (
        (rank, hit.id, f"{hit.distance:.4f}", output.listed(hit.metadata))
        for rank, hit in enumerate(hits, 1)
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


def _weighted(text: str) -> tuple[str, float]:
    name, _, weight = text.partition("@")
    try:
        return name, float(weight or 1)
    except ValueError:
        raise typer.BadParameter(f"a weight is a number, as in colour@0.5, not {text!r}") from None


def _condition(text: str) -> "Condition":
    from texsim.v1.textures import Condition

    match = re.fullmatch(r"([^=<>]+?)(!=|==?)(.*)", text)
    if not match:
        raise typer.BadParameter(f"a condition is KEY=VALUE, KEY=A|B or KEY!=VALUE, not {text!r}")
    key, operator, values = match.groups()
    return Condition(key.strip(), [value.strip() for value in values.split("|")], operator == "!=")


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
