"""The entry point."""

import gc
import os
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

from texsim_cli.output import complain, say

# The modules of `texsim_cli.commands`, in the order in which the help lists their commands.
MODULES = (
    "demo",
    "serve",
    "ingest",
    "search",
    "textures",
    "metadata",
    "catalogue",
    "duplicates",
    "collections",
    "features",
    "quality",
    "training",
    "monitors",
    "experiments",
    "backups",
    "datasets",
    "reproduce",
    "stimuli",
    "readiness",
)


class _Commands(TyperGroup):
    """Loading every command would take longer than a search."""

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for module in sorted(MODULES, key=lambda module: not module.startswith(cmd_name)):
            if cmd_name in self.commands:
                break
            self.commands.update(_commands_of(module))
        return self.commands.get(cmd_name)

    def list_commands(self, ctx: Any) -> list[str]:
        self.commands = {}
        for module in MODULES:
            self.commands.update(_commands_of(module))
        return list(self.commands)


def _commands_of(module: str) -> dict[str, Any]:
    parent = typer.Typer(rich_markup_mode=None)
    parent.add_typer(import_module(f"texsim_cli.commands.{module}").app)
    return dict(get_group(parent).commands)


app = typer.Typer(
    cls=_Commands,
    help="Find the textures that look most alike to a person. Start with `texsim demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # finding them reads every package
    try:
        app(prog_name="texsim")
    except Exception as error:
        from texsim_client import TexsimError

        # Every package's errors about its input derive from ValueError.
        if not isinstance(error, TexsimError | ValueError | OSError):
            raise
        if isinstance(error, OSError) and error.filename:
            complain(f"error: {error.filename}: {error.strerror}")
        elif isinstance(error, TexsimError) and error.choice and error.choice.field == "add":
            command = f"texsim collection update --collection NAME --add {error.choice.options[0]}"
            complain(f"error: {error}: {command}")
        else:
            complain(f"error: {error}")
        raise SystemExit(1) from None
    finally:
        gc.freeze()  # spares the exit a search for garbage
