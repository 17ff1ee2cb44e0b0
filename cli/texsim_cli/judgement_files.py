"""The options that say what a file of judgements does not show about itself."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from texsim.v1.quality import JudgementFile

Form = Annotated[
    str,
    typer.Option(
        "--form",
        metavar="FORM",
        help="matrix, pairs, groupings, rankings, pair-of-pairs, triplets, classes or attributes. "
        "[default: what the headings show]",
        show_default=False,
    ),
]
Values = Annotated[
    str,
    typer.Option(metavar="KIND", help="similarity or distance, if the file does not show which."),
]
Part = Annotated[str, typer.Option(metavar="NAME", help="The sheet, variable or JSON member.")]
Ids = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="One a line, for rows without ids or numbered textures."),
]
FirstNumber = Annotated[
    int | None, typer.Option(min=0, max=1, metavar="0|1", help="The number of the first of --ids.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="ROLE=COLUMN",
        help="A column by heading or place, as in anchor=ref or similarity=3. Repeatable.",
    ),
]

# For each field of a request that an error may ask for: its option, and a stand-in for its value.
_OPTIONS = {
    "form": ("--form", "FORM"),
    "values": ("--values", "KIND"),
    "part": ("--part", "NAME"),
    "ids": ("--ids", "FILE"),
    "first_number": ("--first-number", "0|1"),
    "columns": ("--column", "ROLE=COLUMN"),
    "attributes": ("--attribute", "COLUMN"),
    "skip_unknown": ("--skip-unknown", "to leave them out"),
}


def ids_in(file: Path | None) -> list[str]:
    lines = file.read_text(encoding="utf-8-sig").splitlines() if file else []
    return [line.strip() for line in lines if line.strip()]


def load(
    paths: Sequence[Path] | None,
    form: str,
    values: str,
    part: str,
    ids: Path | None,
    first_number: int | None,
    columns: Sequence[str] | None,
    attributes: Sequence[str] | None = None,
) -> list["JudgementFile"]:
    from texsim_client.quality import judgement_file

    chosen = {}
    for setting in columns or ():
        role, _, column = setting.partition("=")
        if not (role and column) or role in chosen:
            raise typer.BadParameter(
                f"give each role one column, as in anchor=ref, not {setting!r}"
            )
        chosen[role] = column
    listed = ids_in(ids)
    return [
        judgement_file(
            path,
            form=form,
            values=values,
            part=part,
            ids=listed,
            first_number=first_number,
            columns=chosen,
            attributes=attributes or (),
        )
        for path in paths or ()
    ]


@contextmanager
def naming_the_option() -> Iterator[None]:
    """Adds to an error that asks for a choice the option that makes it."""
    from texsim_client import InvalidArgument

    try:
        yield
    except InvalidArgument as error:
        if error.choice is None:
            raise
        raise InvalidArgument(f"{error}{hint(error.choice.field, error.choice.options)}") from None


def hint(field: str, choices: Sequence[str]) -> str:
    """What ends a message that asks for this field: its option, if it has one, in brackets."""
    if field not in _OPTIONS:
        return ""
    option, stand_in = _OPTIONS[field]
    if field in ("columns", "attributes") or not 0 < len(choices) <= 4:
        return f" ({option} {stand_in})"
    ways = " or ".join(f"{option} {shlex.quote(choice)}" for choice in choices)
    return f" ({ways})"
