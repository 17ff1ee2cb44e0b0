"""Results go to standard output; progress and complaints to standard error."""

import json
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, is_dataclass
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console

    from texsim_client import Client, ItemResult, Operation

# Shows a stage, how much of it is done, and out of how much (0 if that is unknown).
ShowProgress = Callable[[str, int, int], None]

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: object) -> str:
    """Users' text, unable to drive the terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def complain(text: str) -> None:
    print(printable(text), file=sys.stderr)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(metadata: Mapping[str, str | Sequence[str]]) -> str:
    texts = {key: v if isinstance(v, str) else f"[{', '.join(v)}]" for key, v in metadata.items()}
    return " ".join(f"{key}={text}" for key, text in texts.items()).replace("\n", "\\n")


def print_json(value: object) -> None:
    """Dataclasses, at any depth, become objects."""
    print(json.dumps(value, default=_jsonable), flush=True)


def _jsonable(value: Any) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.isoformat() if isinstance(value, datetime) else str(value)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A heading that starts with ">" aligns its column to the right. Cells are never markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        title = Text(printable(heading.removeprefix(">")))
        table.add_column(title, justify="right" if heading[:1] == ">" else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    # In a pipe, each row stays on one line.
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


@cache
def _bar_console() -> "Console":
    """Bars that share it are drawn one under another."""
    from rich.console import Console

    return Console(stderr=True)


@contextmanager
def progress_bar() -> Iterator[ShowProgress]:
    """Draws only on a terminal."""
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    console = _bar_console()
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeRemainingColumn(),
    )
    with Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:

        def show(stage: str, done: int, total: int) -> None:
            if not bar.tasks or bar.tasks[0].description != stage:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(stage, total=total or None, count="")
            count = f"{done:,}/{total:,}" if total else ""
            bar.update(bar.task_ids[0], completed=done, total=total or None, count=count)

        yield show


def wait_for(client: "Client", operation: "Operation") -> "Operation":
    """Show an operation's progress until it ends. Ctrl-C cancels it."""
    try:
        with progress_bar() as show:
            return client.wait(operation, lambda now: show(now.stage, now.completed, now.total))
    except KeyboardInterrupt:
        client.cancel_operation(operation.name)
        raise


@contextmanager
def showing_upgrade(client: "Client") -> Iterator[None]:
    """If the command is slow while its collection is being extracted again, say so and how far."""
    from texsim_client import TexsimError

    ended = threading.Event()

    def watch() -> None:
        pause = 1.0
        with suppress(TexsimError, ValueError):  # gRPC's error once the client has closed
            while not ended.wait(pause):
                for operation in client.list_operations(client.collection):
                    if operation.kind == "upgrade" and operation.state == "running":
                        return _show_upgrade(client, operation, ended)
                pause *= 2

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join(1)


def _show_upgrade(client: "Client", operation: "Operation", ended: threading.Event) -> None:
    complain(
        f"This version of texsim extracts the features of {operation.collection!r} again, once. "
        "Searches wait for that, and it resumes if it is interrupted."
    )
    with progress_bar() as show:
        while operation.state == "running" and not ended.wait(0.25):
            operation = client.get_operation(operation.name)
            show(operation.stage, operation.completed, operation.total)


def report_failures(results: Iterable["ItemResult"]) -> None:
    """Name each failed item, then exit with status 1 if there was any."""
    failures = [(result.id, result.error) for result in results if result.error]
    for id, error in failures:
        complain(f"error: {id}: {error.message}")
    if failures:
        raise SystemExit(1)
