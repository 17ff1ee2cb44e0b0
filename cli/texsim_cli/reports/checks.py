"""What an evaluation must pass in CI, and the outcome as JUnit XML."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from texsim.v1.quality import Evaluation, Result

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Check:
    ranker: str
    name: str
    failure: str  # empty if it passed


def checks_of(evaluation: Evaluation, minimums: Mapping[str, float]) -> list[Check]:
    return [
        check
        for result in evaluation.results
        for check in _checks(result, evaluation.measure, minimums)
    ]


def _checks(result: Result, headline: str, minimums: Mapping[str, float]) -> Iterator[Check]:
    ranker = result.feature
    for measure, least in minimums.items():
        failure = ""
        if measure not in result.scores:
            failure = f"{ranker} has no measure {measure!r}; it has: {', '.join(result.scores)}"
        elif (value := result.scores[measure].value) < least:
            failure = f"{ranker}: {measure} is {value:.4f}, under {least:g}"
        yield Check(ranker, f"{measure} is at least {least:g}", failure)
    if change := result.change:
        fall = f"fell by {-change.difference:.4f} from {change.earlier:.4f}"
        failure = f"{ranker}: {headline} {fall} (p = {change.p_value:.4f})"
        yield Check(ranker, f"{headline} has not dropped", failure if change.dropped else "")


def junit(evaluation: Evaluation, checks: Sequence[Check]) -> bytes:
    """A test case for each check. The scores are the suite's properties."""
    root = Element("testsuites")
    suite = _add(
        root,
        "testsuite",
        name=f"texsim evaluate {evaluation.truth}",
        tests=str(len(checks)),
        failures=str(sum(bool(check.failure) for check in checks)),
        timestamp=f"{evaluation.created:%Y-%m-%dT%H:%M:%S}",
    )
    properties = _add(suite, "properties")
    for result in evaluation.results:
        score = result.scores[evaluation.measure].value
        _add(
            properties, "property", name=f"{result.feature} {evaluation.measure}", value=str(score)
        )
    for check in checks:
        case = _add(suite, "testcase", classname=check.ranker, name=check.name)
        if check.failure:
            _add(case, "failure", message=check.failure)
    indent(root)
    content: bytes = tostring(root, "utf-8", xml_declaration=True)
    return content


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    legal = {
        name: _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", text) for name, text in attributes.items()
    }
    return SubElement(parent, tag, legal)
