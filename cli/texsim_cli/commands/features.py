"""texsim features"""

from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.target import Json

if TYPE_CHECKING:
    from texsim_client import FeatureInfo

app = typer.Typer()


@app.command()
def features(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Explain one.")] = None,
    json: Json = False,
) -> None:
    """List the feature sets, with their cost and their agreement with people."""
    from texsim_features import Feature
    from texsim_server.api.catalogue import feature_infos

    infos = feature_infos()
    if name:
        infos = [info for info in infos if info.name == Feature.parse(name).name]
    if json:
        output.print_json(infos)
    elif name:
        _explain(infos[0])
    else:
        headings = ["feature", "metric", ">length", ">cost", ">G@10", ">M@10"]
        output.print_table([*headings, "parameters", "source"], map(_row, infos))
        output.say("\nCost is in scikit-image LBP calls at 1024 x 1024. G and M are on Pertex.")
        output.say("`texsim features NAME` explains one.")


def _row(info: "FeatureInfo") -> list[str]:
    figures = [
        (info.length, ","),
        (info.cost, ".2f"),
        (info.g.get(10), ".3f"),
        (info.m.get(10), ".3f"),
    ]
    return [
        info.name,
        info.metric,
        *("" if value is None else format(value, style) for value, style in figures),
        " ".join(parameter.name for parameter in info.parameters),
        info.source,
    ]


def _explain(info: "FeatureInfo") -> None:
    output.say(f"{info.name}: {info.summary}\nSource: {info.source}\nMetric: {info.metric}")
    if info.departures:
        output.say(f"Departures: {info.departures}")
    for label, scores in (("G", info.g), ("M", info.m)):
        if scores:
            output.say("  ".join(f"{label}@{n} {score:.3f}" for n, score in scores.items()))
    if info.parameters:
        output.say()
        rows = ((p.name, p.default, p.allowed, p.meaning) for p in info.parameters)
        output.print_table(["parameter", "default", "allowed", "meaning"], rows)
