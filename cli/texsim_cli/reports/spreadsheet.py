"""Every figure of an evaluation, one a row."""

import csv
import io
from collections.abc import Iterator

from texsim.v1.quality import Evaluation, Result
from texsim_evaluation.tables import as_text

_HEADER = [
    "truth",
    "feature",
    "level",
    "measure",
    "basis",
    "value",
    "low",
    "high",
    "chance",
    "ceiling",
]


def spreadsheet(evaluation: Evaluation) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_HEADER)
    for result in evaluation.results:
        names = [as_text(evaluation.truth), as_text(result.feature)]
        writer.writerows([*names, *figures] for figures in _figures(result))
    return text.getvalue()


def _figures(result: Result) -> Iterator[list[object]]:
    basis = "cross-validated" if result.cross_validated else "measured"
    for measure, score in result.scores.items():
        figures = [score.value, score.low, score.high, score.chance]
        yield ["all", measure, basis, *figures, "" if score.ceiling is None else score.ceiling]
    for measure, value in result.fitted.items():
        yield ["all", measure, "fitted", value, "", "", "", ""]
    for level in result.levels:
        for measure, value in level.scores.items():
            yield [level.level, measure, basis, value, "", "", "", ""]
