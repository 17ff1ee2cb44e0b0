"""texsim ingest"""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from texsim_cli import output
from texsim_cli.target import Dask, Target, with_target

if TYPE_CHECKING:
    from texsim_client import Client, Item, ItemResult, Texture

KINDS_SHOWN = 5

app = typer.Typer()


@app.command()
@with_target
def ingest(
    target: Target,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    feature: Annotated[
        list[str] | None,
        typer.Option(metavar="F", help="Compute this feature. Repeatable. [default: perceptual]"),
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(metavar="N", help="A new collection's working size. [default: 1024]"),
    ] = None,
    metadata: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Set on each image. Repeatable.")
    ] = None,
    dask: Dask = None,
) -> None:
    """Add or replace images, creating the collection if it is new.

    An image's id is its path below the folder given, without its extension. Images that are
    already stored are not sent again.
    """
    from texsim_cli.folders import survey
    from texsim_client import Failure, ItemResult, Outcome

    labels = dict(map(_entry, metadata or ()))
    found = survey(paths)
    results = [
        ItemResult(id, Outcome.FAILED, Failure("INVALID_ARGUMENT", problem))
        for id, problem in found.problems.items()
    ]
    if found.files:
        with target.connect(dask, creates=True) as client:
            _prepare(client, feature or [], size)
            results += _send(client, found.files, labels)
    elif not results:
        skipped = f": {_skipped(found.skipped)}" if found.skipped else ""
        raise ValueError(f"found no images in a format that texsim reads{skipped}")

    tally = Counter(result.outcome for result in results)
    counts = {str(outcome): tally[outcome] for outcome in Outcome if outcome is not Outcome.DELETED}
    if target.json:
        output.print_json({**counts, "skipped": found.skipped.total(), "results": results})
    else:
        for result in results:
            if result.outcome is Outcome.REPLACED:
                output.say(f"replaced {result.id}")
        parts = [f"{count:,} {outcome}" for outcome, count in counts.items() if count]
        if found.skipped:
            parts.append(_skipped(found.skipped))
        output.say(f"{target.collection}: {', '.join(parts)}")
    output.report_failures(results)


def _skipped(kinds: Counter[str]) -> str:
    commonest = [f"{count:,} {kind}" for kind, count in kinds.most_common(KINDS_SHOWN)]
    more = ", ..." if len(kinds) > KINDS_SHOWN else ""
    return f"{kinds.total():,} skipped ({', '.join(commonest)}{more})"


def _entry(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key.strip() or not equals:
        raise typer.BadParameter(f"metadata is KEY=VALUE, not {text!r}")
    return key.strip(), value.strip()


def _prepare(client: "Client", features: Sequence[str], size: int | None) -> None:
    """Create the collection, or add the features that it lacks."""
    from texsim_client import AlreadyExists

    with suppress(AlreadyExists):
        client.create_collection(features, size=size)
        return
    collection = client.get_collection()
    if size not in (None, collection.size):
        raise ValueError(
            f"collection {collection.name!r} has size {collection.size}, which cannot change: "
            "leave out --size, or name a new --collection"
        )
    if set(features) - {feature.name for feature in collection.features}:
        output.wait_for(client, client.update_collection(add=features))


def _send(
    client: "Client", files: Mapping[str, Path], labels: Mapping[str, str]
) -> list["ItemResult"]:
    from texsim_client import Item, ItemResult, Outcome

    stored = client.find_textures(files)
    results: list[ItemResult] = []
    with output.progress_bar() as show:

        def note(result: ItemResult) -> None:
            results.append(result)
            show("ingesting", len(results), len(files))

        def items() -> Iterator["Item"]:
            for id, path in files.items():
                old = stored.get(id)
                # A new version of the file keeps the metadata of the old.
                merged = {**old.metadata, **labels} if old else labels
                if old and old.metadata == merged and _is_original_of(path, old):
                    note(ItemResult(id, Outcome.UNCHANGED))
                else:
                    yield Item(id, path, merged)

        show("ingesting", 0, len(files))
        client.ingest(items(), note)
    return results


def _is_original_of(path: Path, texture: "Texture") -> bool:
    with suppress(OSError), path.open("rb") as file:  # sending it will report the error
        return hashlib.file_digest(file, "sha256").hexdigest() == texture.digest
    return False
