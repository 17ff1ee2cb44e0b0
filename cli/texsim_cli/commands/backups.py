"""texsim backup, texsim restore, texsim export"""

import signal
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from texsim_cli import output
from texsim_cli.target import Target, with_target

app = typer.Typer()


@app.command()
@with_target
def backup(
    target: Target,
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", dir_okay=False)],
) -> None:
    """Save every collection to one file, while the server runs.

    With --collection, save only that one. An older backup at FILE is replaced once the new one
    is whole.
    """
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up, as for Ctrl-C
    context.call_on_close(partial(signal.signal, signal.SIGTERM, previous))
    with target.connect() as client, output.progress_bar() as show:
        textures = client.backup(file, _named(target, context), partial(show, "saving"))
    _report(target, textures, "saved")


@app.command()
@with_target
def restore(
    target: Target,
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False)],
) -> None:
    """Add the collections of a backup. One that exists is never overwritten.

    With --collection, restore only that one.
    """
    with target.connect(creates=True) as client, output.progress_bar() as show:
        textures = client.restore(file, _named(target, context), partial(show, "restoring"))
    _report(target, textures, "restored")


@app.command()
@with_target
def export(
    target: Target, folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False)]
) -> None:
    """Write a collection's original files, metadata.json and metadata.csv to a new folder."""
    from texsim_cli import exporting

    exporting.check_empty(folder)
    with target.connect() as client, output.progress_bar() as show:
        exported = exporting.export(client, folder, show)
    files = {each.id: each.file for each in exported if each.file}
    renamed = {id: file for id, file in files.items() if file.rpartition(".")[0] != id}
    if target.json:
        output.print_json({"textures": len(exported), "files": len(files), "renamed": renamed})
        return
    for id, file in renamed.items():
        output.say(f"{id} is in {file}")
    textures = output.counted(len(exported), "texture")
    output.say(f"{target.collection}: {output.counted(len(files), 'file')} of {textures} exported")


def _named(target: Target, context: typer.Context) -> list[str]:
    """A forgotten TEXSIM_COLLECTION must not leave the other collections out."""
    source = context.get_parameter_source("collection")
    return [target.collection] if source and source.name == "COMMANDLINE" else []


def _report(target: Target, textures: Mapping[str, int], verb: str) -> None:
    if target.json:
        output.print_json({"textures": textures})
    else:
        for name, count in textures.items():
            output.say(f"{name}: {output.counted(count, 'texture')} {verb}")
