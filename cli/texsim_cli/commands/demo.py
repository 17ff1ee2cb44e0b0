"""texsim demo"""

import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.commands.search import draw_hits, print_hits
from texsim_cli.commands.serve import default_http, run_until, stop_on_signal

if TYPE_CHECKING:
    from texsim_client import Client

CLASSICAL = ["mrsar", "lbp-basic"]  # scored beside the default features
SIZE = 256
QUERY = "knit/01"

JOBS = {
    "look": "what looks alike in a colour library, or the material in a photograph",
    "perceptual": "the same pattern in any colour, brightness and contrast",
    "colour": "the same colours in any pattern",
    "'perceptual@3 colour@1'": "the pattern first, and its colours next",
}

NEXT_STEPS = """
Next, with your own images (in a clone, the command is .venv/bin/texsim):
  texsim ingest FOLDER
  texsim search IMAGE --sheet hits.png
  texsim serve                     gRPC and the web console
  texsim datasets fetch pertex     real judgements by people"""

app = typer.Typer()


@app.command()
def demo(
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the search's query beside its hits.")
    ] = None,
) -> None:
    """Ingest, search and evaluate a small gallery. Nothing is kept."""
    from texsim_client import Client
    from texsim_server.server import Server
    from texsim_server.settings import Settings

    shows_console = sys.stdin.isatty() and sys.stdout.isatty()
    with tempfile.TemporaryDirectory(prefix="texsim-demo-") as folder:
        # Built without reading TEXSIM_* variables, which may point at a real deployment.
        settings = Settings.model_construct(
            data=Path(folder), listen="127.0.0.1:0", http=default_http() if shows_console else None
        )
        with Server(settings) as server, Client(server.address, collection="demo") as client:
            features = _usable_defaults()
            _ingest(client, features)
            _search(client, features[0], sheet)
            _evaluate(client)
            output.say("\n4. Which ranker suits which job. Name one with --feature.\n")
            output.print_table(["ranker", "finds"], JOBS.items())
            output.say(NEXT_STEPS)
            if server.console_url:
                output.say(f"\nExplore this gallery at {server.console_url}")
                output.say("Ctrl-C stops the demo, and nothing is kept.")
                run_until(stop_on_signal(), server)


def _ingest(client: "Client", features: list[str]) -> None:
    from texsim_cli.gallery import gallery
    from texsim_client import Item

    textures = gallery()
    output.say(f"1. Ingesting {len(textures)} textures. The first run also compiles the kernels.")
    client.create_collection([*features, *CLASSICAL], size=SIZE)
    items = (Item(each.id, each.pixels, {"family": each.family}) for each in textures)
    done = iter(range(1, len(textures) + 1))
    with output.progress_bar() as show:
        show("ingesting", 0, len(textures))
        results = client.ingest(items, lambda _: show("ingesting", next(done), len(textures)))
    output.report_failures(results)


def _usable_defaults() -> list[str]:
    """A new collection's features, without any whose network's weights cannot be had."""
    import numpy as np

    from texsim_features import extract
    from texsim_features.networks.weights import WeightsError
    from texsim_server.collections.config import DEFAULT_FEATURES

    usable = []
    for name in DEFAULT_FEATURES:
        try:
            extract(np.zeros((SIZE, SIZE), np.uint8), name, SIZE)
        except WeightsError as error:
            output.complain(f"{error}.\nThe demo goes on without {name}, and ranks by perceptual.")
        else:
            usable.append(name)
    return usable


def _search(client: "Client", ranker: str, sheet: Path | None) -> None:
    output.say(f"\n2. The textures most like {QUERY}, by the default ranker, {ranker}:\n")
    hits = client.search(id=QUERY).hits
    print_hits(hits)
    if sheet:
        draw_hits(client, client.get_image(QUERY), None, hits, sheet)


def _evaluate(client: "Client") -> None:
    from texsim_cli.reports.summary import print_summary

    output.say("\n3. Scores against a synthetic truth: textures of one family count as alike.\n")
    client.create_truth("synthetic", metadata_key="family")
    print_summary(client.evaluate("synthetic", n=[5, 10]))
