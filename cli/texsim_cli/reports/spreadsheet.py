"""Every figure of an evaluation, one a row."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator

from texsim.v1.quality import Evaluation, Result

_HEADER = ["truth", "feature", "level", "measure", "basis", "value", "low", "high", "chance"]
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_NOT_TEXT = re.compile(rf"[\s=+\-@.$(#\d]|(?:true|false)$|{_MONTH}[-/ ]?\d+$", re.IGNORECASE)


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
        yield ["all", measure, basis, score.value, score.low, score.high, score.chance]
    for measure, value in result.fitted.items():
        yield ["all", measure, "fitted", value, "", "", ""]
    for level in result.levels:
        for measure, value in level.scores.items():
            yield [level.level, measure, basis, value, "", "", ""]


def as_text(cell: str) -> str:
    return f"'{cell}" if _NOT_TEXT.match(unicodedata.normalize("NFKC", cell)) else cell
