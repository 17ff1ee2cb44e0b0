"""texsim monitor ..."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.commands.quality import limits_in
from texsim_cli.target import Target, with_target

if TYPE_CHECKING:
    from texsim.v1.quality import Monitor

app = typer.Typer()
group = typer.Typer(help="Watch quality, and be told when it drops.", no_args_is_help=True)
app.add_typer(group, name="monitor")


@group.command()
@with_target
def add(
    target: Target,
    name: str,
    truth: Annotated[
        str, typer.Option(metavar="NAME", help="Without one, traffic and the index are watched.")
    ] = "",
    feature: Annotated[
        str,
        typer.Option(metavar="RANKER", help="A feature or a mix. [default: the collection's own]"),
    ] = "",
    minimum: Annotated[
        list[str] | None,
        typer.Option(
            "--min",
            metavar="MEASURE=X",
            help="As in g@10=0.3. Repeatable. [default: present=0.95 index-recall=0.9]",
        ),
    ] = None,
    maximum: Annotated[
        list[str] | None,
        typer.Option(
            "--max",
            metavar="READING=X",
            help="As in empty-results=0.05. Repeatable. [default: set by the baseline]",
        ),
    ] = None,
    max_drop: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Of the baseline. [default: 0.05]"),
    ] = None,
    every: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Besides after changes. [default: 3600]")
    ] = None,
) -> None:
    """Add a monitor. Its first check runs now and sets the baseline."""
    minimums, maximums = limits_in(minimum), limits_in(maximum, "empty-results=0.05")
    with target.connect() as client:
        monitor = client.create_monitor(
            name,
            truth=truth,
            feature=feature,
            minimums=minimums,
            maximums=maximums,
            max_drop=max_drop,
            interval_seconds=every,
        )
    if target.json:
        output.print_json(monitor)
    else:
        _print_table([monitor])


@group.command("list")
@with_target
def list_monitors(target: Target) -> None:
    """List the monitors, as of their last checks."""
    with target.connect() as client:
        _print(list(client.list_monitors()), target.json)


@group.command()
@with_target
def run(
    target: Target,
    names: Annotated[list[str] | None, typer.Argument(help="[default: all]")] = None,
    rebaseline: Annotated[
        bool, typer.Option("--rebaseline", help="Take today's readings as the baseline.")
    ] = False,
) -> None:
    """Check now. Exits 1 if a monitor is firing."""
    with target.connect() as client:
        names = names or [monitor.name for monitor in client.list_monitors()]
        if not names:
            raise ValueError("there are no monitors: add one with `texsim monitor add`")
        monitors = [client.run_monitor(name, rebaseline=rebaseline) for name in names]
    _print(monitors, target.json)
    if any(monitor.firing for monitor in monitors):
        raise SystemExit(1)


@group.command()
@with_target
def history(target: Target, name: str) -> None:
    """List a monitor's checks, oldest first."""
    with target.connect() as client:
        checks = list(client.list_checks(name))
    if target.json:
        output.print_json({"checks": checks})
        return
    rows = (
        (
            f"{check.time:%Y-%m-%d %H:%M:%S}",
            check.alert,
            check.feature,
            _listed(check.readings),
            "; ".join(check.problems),
        )
        for check in checks
    )
    output.print_table(["time (UTC)", "alert", "ranker", "readings", "problems"], rows)


@group.command()
@with_target
def delete(target: Target, name: str) -> None:
    """Delete a monitor and its history."""
    with target.connect() as client:
        client.delete_monitor(name)
    if target.json:
        output.print_json({"deleted": name})
    else:
        output.say(f"deleted {name}")


def _listed(readings: Mapping[str, float]) -> str:
    return " ".join(f"{name}={value:.3f}" for name, value in readings.items())


def _print(monitors: Sequence["Monitor"], as_json: bool) -> None:
    if as_json:
        output.print_json({"monitors": monitors})
    else:
        _print_table(monitors)


def _print_table(monitors: Sequence["Monitor"]) -> None:
    checked = [(monitor, monitor.last_check) for monitor in monitors]
    rows = (
        (
            monitor.name,
            "FIRING" if monitor.firing else "ok",
            monitor.watch.truth,
            check.feature if check else "",
            _listed(check.readings) if check else "",
        )
        for monitor, check in checked
    )
    output.print_table(["monitor", "state", "truth", "ranker", "readings"], rows)
    for monitor, check in checked:
        for problem in check.problems if check else ():
            output.say(f"{monitor.name}: {problem}")
