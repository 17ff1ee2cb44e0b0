"""An evaluation as a file: a page, a spreadsheet or JSON."""

import json
from dataclasses import asdict
from pathlib import Path

from texsim.v1.quality import Evaluation
from texsim_cli.reports.spreadsheet import spreadsheet
from texsim_client import Client


def checked(path: Path) -> Path:
    """Before the work, so that a slip does not waste it."""
    if path.suffix.lower() not in (".html", ".csv", ".json"):
        raise ValueError(f"a report's name ends in .html, .csv or .json, unlike {path}")
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {path.parent} for the report")
    return path


def write(path: Path, evaluation: Evaluation, client: Client) -> None:
    match path.suffix.lower():
        case ".csv":
            path.write_text(spreadsheet(evaluation), encoding="utf-8-sig", newline="")
        case ".json":
            whole = {**asdict(evaluation), "created": evaluation.created.isoformat()}
            path.write_text(json.dumps(whole), encoding="utf-8")
        case _:
            from texsim_cli.reports.page import page  # matplotlib loads slowly

            path.write_text(page(evaluation, client), encoding="utf-8")
