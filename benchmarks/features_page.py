"""Rewrite the tables of docs/features.md from the catalogue. It measures nothing.

python -m benchmarks.features_page
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from texsim_evaluation.reproduction import published
from texsim_evaluation.reproduction.experiment import DEPTHS
from texsim_evaluation.reproduction.report import Comparison
from texsim_features import Parameter
from texsim_features.catalogue import MEASUREMENTS, Entry, entries

PAGE = Path(__file__).parents[1] / "docs" / "features.md"

_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def current_page() -> str:
    """The page, with each generated block brought up to date."""
    sets, measurements = entries(), json.loads(MEASUREMENTS.read_bytes())
    blocks = {
        "sets": _sets(sets),
        "cost": _cost(sets, measurements),
        "parameters": _parameters(sets),
        "scores": _scores(sets),
        "best": _best(measurements["table_6_1"]),
        "departures": _departures(sets),
    }
    page = PAGE.read_text(encoding="utf-8")
    return _BLOCK.sub(lambda match: f"{match[1]}{blocks[match[2]]}\n{match[3]}", page)


def write_page() -> None:
    PAGE.write_text(current_page(), encoding="utf-8")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A heading that starts with ">" aligns its column to the right."""
    titles = [heading.removeprefix(">") for heading in headings]
    rule = ["--:" if heading.startswith(">") else "---" for heading in headings]
    lines = ([cell.replace("|", r"\|") for cell in row] for row in (titles, rule, *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _figure(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _sets(sets: Sequence[Entry]) -> str:
    return _table(
        ["Set", "What it measures", "Source", "Metric", ">Length", ">Cost"],
        (
            [
                *(f"`{entry.name}`", entry.summary, entry.source, entry.metric),
                *(_figure(entry.length, ","), _figure(entry.cost, ".2f")),
            ]
            for entry in sets
        ),
    )


def _cost(sets: Sequence[Entry], measurements: dict[str, Any]) -> str:
    count = sum("level" in entry.parameters for entry in sets)
    return (
        f"One LBP call takes {measurements['lbp_call_ms']} ms. The {count} pyramid sets share "
        f"their work, and together cost {measurements['cost_together']:.1f} calls."
    )


def _parameters(sets: Sequence[Entry]) -> str:
    def cells(key: str, parameter: Parameter) -> tuple[str, ...]:
        default = format(parameter.default, "" if isinstance(parameter.default, str) else "g")
        return f"`{key}`", default, parameter.allowed, parameter.meaning

    users = defaultdict(list)
    for entry in sets:
        for key, parameter in entry.parameters.items():
            if key != "level":
                users[cells(key, parameter)].append(entry.name)
    rows = ([_names(names), *row] for row, names in users.items())
    return _table(["Sets", "Parameter", "Default", "Allowed", "Meaning"], rows)


def _scores(sets: Sequence[Entry]) -> str:
    rows, matches = [], []
    for entry in sets:
        if entry.g and entry.m and entry.agreement is not None:
            theirs = published.figures(entry.name, "multi").get("agreement")
            scores = [f"{score:.3f}" for score in (*entry.g.values(), *entry.m.values())]
            ours = f"{entry.agreement:.1%}"
            if theirs is not None:
                cell = Comparison(entry.name, "multi", "agreement", entry.agreement, theirs)
                matches.append(cell.matches)
                ours = ours if cell.matches else f"**{ours}**"
            rows.append([f"`{entry.name}`", *scores, ours, _figure(theirs, ".1%")])
    measures = [f">{measure}@{depth}" for measure in "GM" for depth in DEPTHS]
    return (
        f"{sum(matches)} of the thesis's {len(matches)} sets agree within 3 points of the "
        f"published rate{'' if all(matches) else '; the others are in bold'}.\n\n"
        + _table(["Set", *measures, ">Agreement", ">Published"], rows)
    )


def _best(measured: dict[str, dict[str, float]]) -> str:
    rows, matches = [], []
    for measure, (names, figures) in published.BEST.items():
        row = [measure.upper()]
        for resolution, name, theirs in zip(published.RESOLUTIONS, names, figures, strict=True):
            cell = Comparison(name, resolution, measure, measured[measure][resolution], theirs)
            matches.append(cell.matches)
            ours = f"{cell.measured:.3f}" if cell.matches else f"**{cell.measured:.3f}**"
            row.append(f"`{name}` {ours} ({theirs:.2f})")
        rows.append(row)
    return (
        f"{sum(matches)} of its {len(matches)} figures are matched within 0.02"
        f"{'' if all(matches) else '; the others are in bold'}.\n\n"
        + _table(["Measure", *published.RESOLUTIONS], rows)
    )


def _departures(sets: Sequence[Entry]) -> str:
    users = defaultdict(list)
    for entry in sets:
        if entry.departures:
            users[entry.departures].append(entry.name)
    return _table(["Sets", "Departure"], ([_names(names), text] for text, names in users.items()))


if __name__ == "__main__":
    write_page()
