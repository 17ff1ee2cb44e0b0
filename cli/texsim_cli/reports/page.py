"""An evaluation as one page that loads nothing else."""

import io
from base64 import b64encode
from collections.abc import Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image, ImageOps

from texsim.v1.quality import Evaluation
from texsim_cli.reports.plots import plots
from texsim_cli.reports.summary import main_measures, ranked
from texsim_client import Client, FailedPrecondition, NotFound

PICTURED = 5  # results whose queries are shown
EXTREMES = 3  # best and worst queries of each
TILE_PIXELS = 128


def page(evaluation: Evaluation, client: Client) -> str:
    results = ranked(evaluation)
    galleries = [
        (result, {"Worst": result.queries[:EXTREMES], "Best": result.queries[::-1][:EXTREMES]})
        for result in results[:PICTURED]
    ]
    shown = {
        id
        for _, extremes in galleries
        for queries in extremes.values()
        for query in queries
        for id in (query.id, *query.people, *query.machine)
    }
    templates = Environment(
        loader=PackageLoader(__package__ or "", ""), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["base64"] = lambda content: b64encode(content).decode()
    return templates.get_template("page.html").render(
        evaluation=evaluation,
        collection=client.collection,
        results=results,
        main=main_measures(evaluation),
        measures=_in_order(name for result in results for name in result.scores),
        plots=plots(evaluation),
        galleries=galleries,
        numbers={id: number for number, id in enumerate(sorted(shown))},
        tiles={id: tile for id in sorted(shown) if (tile := _tile(client, id))},
    )


def _in_order(measures: Iterable[str]) -> list[str]:
    """`g@5` before `g@10`."""
    return sorted(set(measures), key=lambda name: (name.partition("@")[0], len(name), name))


def _tile(client: Client, id: str) -> bytes | None:
    try:
        thumbnail = client.get_image(id, thumbnail=True)
    except (FailedPrecondition, NotFound):  # it has only vectors, or has just been deleted
        return None
    tile = ImageOps.fit(Image.open(io.BytesIO(thumbnail)), (TILE_PIXELS, TILE_PIXELS))
    file = io.BytesIO()
    tile.convert("RGB").save(file, "JPEG", quality=75)
    return file.getvalue()
