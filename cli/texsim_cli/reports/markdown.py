"""An evaluation as Markdown, for a pull request or a CI job's summary."""

import re
from collections.abc import Iterable, Sequence

from texsim.v1.quality import Evaluation
from texsim_cli.reports.checks import Check
from texsim_cli.reports.summary import leaderboard, remarks

# What could start markup, a link or a mention.
_SPECIAL = re.compile(
    r"[\\`*_\[\]<>|&~$#!]|:(?=\S)|(?<=www)\.|(?<!\w)@|^[-+](?= )|(?<=^\d)[.)](?= )"
)


def markdown(evaluation: Evaluation, checks: Sequence[Check]) -> str:
    headings, rows = leaderboard(evaluation)
    lines = [
        f"## Agreement with {_escaped(evaluation.truth)}",
        "",
        _row(heading.removeprefix(">") for heading in headings),
        "|" + "".join("--:|" if heading.startswith(">") else "---|" for heading in headings),
        *map(_row, rows),
        "",
        *(f"- **Failed:** {_escaped(check.failure)}" for check in checks if check.failure),
        *(f"- {_escaped(remark)}" for remark in remarks(evaluation)),
    ]
    return "\n".join(lines) + "\n"


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_escaped, cells))} |"


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: f"\\{match[0]}", " ".join(text.split()))
