"""The entry point."""

import os
from typing import Annotated

import typer

from texsim_cli.commands import (
    backups,
    collections,
    datasets,
    demo,
    experiments,
    features,
    ingest,
    metadata,
    monitors,
    quality,
    readiness,
    reproduce,
    search,
    serve,
    stimuli,
    textures,
    training,
)
from texsim_cli.output import complain, say

app = typer.Typer(
    help="Find the textures that look most alike to a person. Start with `texsim demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (
    demo,
    serve,
    ingest,
    search,
    textures,
    metadata,
    collections,
    features,
    quality,
    training,
    monitors,
    experiments,
    backups,
    datasets,
    reproduce,
    stimuli,
    readiness,
):
    app.add_typer(module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"texsim {version('texsim')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Images run side by side, so a library's own threads would only compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    try:
        app(prog_name="texsim")
    except Exception as error:
        from texsim_client import TexsimError

        # Every package's errors about its input derive from ValueError.
        if not isinstance(error, TexsimError | ValueError | OSError):
            raise
        if isinstance(error, OSError) and error.filename:
            complain(f"error: {error.filename}: {error.strerror}")
        else:
            complain(f"error: {error}")
        raise SystemExit(1) from None
