"""Keep a collection in step with its folders."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import watchfiles

from texsim_cli import output
from texsim_cli.folders.planning import Action, Plan
from texsim_client import InvalidArgument, Unavailable
from texsim_features.decoding import IMAGE_SUFFIXES

# Long enough for an editor that saves by deleting a file and writing it again.
QUIET_MS = 500
LONGEST_BURST_MS = 10_000
# A network share does not announce what other machines write, nor a disk that it is back.
RESCAN_SECONDS = 60


def watch(
    paths: Sequence[Path], ingest: Callable[[], Plan], report: Callable[[Plan], None]
) -> None:
    """Ingest at once and after each change, until interrupted. Report only what is news."""
    last_complaints = None
    for _ in _changes(paths):
        try:
            plan = ingest()
        except (Unavailable, InvalidArgument, FileNotFoundError) as error:
            # The last two come from a catalogue that is being saved or corrected.
            output.complain(f"error: {error}; trying again within {RESCAN_SECONDS} seconds")
            continue
        complaints = ({s.id: s.error for s in plan.steps if s.error}, plan.gone, plan.out_of_reach)
        has_written = any(s.action not in (Action.UNCHANGED, Action.FAILED) for s in plan.steps)
        if has_written or complaints != last_complaints:
            report(plan)
        last_complaints = complaints


def _changes(paths: Sequence[Path]) -> Iterator[None]:
    """The first comes once the watch is in place, so that no change falls between the two."""
    due = 0.0
    for events in watchfiles.watch(
        *{path if path.is_dir() else path.parent for path in paths},
        watch_filter=_may_matter,
        step=QUIET_MS,
        debounce=LONGEST_BURST_MS,
        rust_timeout=QUIET_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        if events or time.monotonic() > due:
            yield
            due = time.monotonic() + RESCAN_SECONDS


def _may_matter(change: watchfiles.Change, path: str) -> bool:
    """Anything that comes or goes may be a folder. Writes to a log or a database are no news."""
    return change != watchfiles.Change.modified or Path(path).suffix.lower() in IMAGE_SUFFIXES
