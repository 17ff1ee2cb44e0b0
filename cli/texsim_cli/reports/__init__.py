"""An evaluation as a file: a page, Markdown, a spreadsheet, JSON or JUnit XML."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from texsim.v1.quality import Evaluation
from texsim_cli.reports.checks import Check, junit
from texsim_cli.reports.markdown import markdown
from texsim_cli.reports.spreadsheet import spreadsheet
from texsim_client import Client


def checked(path: Path) -> Path:
    """Before the work, so that a slip does not waste it."""
    if path.suffix.lower() not in (".html", ".md", ".csv", ".json", ".xml"):
        raise ValueError(f"a report's name ends in .html, .md, .csv, .json or .xml, unlike {path}")
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {path.parent} for the report")
    return path


def write(path: Path, evaluation: Evaluation, checks: Sequence[Check], client: Client) -> None:
    match path.suffix.lower():
        case ".csv":
            path.write_text(spreadsheet(evaluation), encoding="utf-8-sig", newline="")
        case ".json":
            whole = {**asdict(evaluation), "created": evaluation.created.isoformat()}
            path.write_text(json.dumps(whole), encoding="utf-8")
        case ".md":
            path.write_text(markdown(evaluation, checks), encoding="utf-8")
        case ".xml":
            path.write_bytes(junit(evaluation, checks))
        case _:
            from texsim_cli.reports.page import page  # matplotlib loads slowly

            path.write_text(page(evaluation, client), encoding="utf-8")


def read(path: Path) -> Evaluation:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Evaluation).validate_json(path.read_text(encoding="utf-8-sig"))
    except (ValidationError, UnicodeDecodeError):
        raise ValueError(f"{path} was not written by `texsim evaluate --report`") from None
