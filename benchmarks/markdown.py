"""Prints the rows of a Markdown table."""

from typing import Any


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def row(*cells: Any) -> None:
    print("|", " | ".join(c if isinstance(c, str) else f"{c:.3f}" for c in cells), "|", flush=True)
