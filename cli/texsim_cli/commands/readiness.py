"""texsim health, texsim compile"""

import typer

from texsim_cli import output
from texsim_cli.target import Target, with_target

app = typer.Typer()


@app.command()
@with_target
def health(target: Target) -> None:
    """Exit with 0 if the server is ready for calls."""
    if target.address is None:
        raise typer.BadParameter("name the server with --server")
    with target.connect() as client:
        healthy = client.is_healthy()
    if target.json:
        output.print_json({"serving": healthy})
    else:
        output.say("serving" if healthy else "not serving")
    raise SystemExit(0 if healthy else 1)


@app.command("compile")
def compile_all() -> None:
    """Compile every feature and fetch the networks' weights now, not at their first use."""
    from texsim_features import Feature, FeatureError, registry
    from texsim_server.extraction.warming import compile_kernels

    names = registry.names()
    failed = False
    with output.progress_bar() as show:
        for done, name in enumerate(names):
            show("compiling", done, len(names))
            try:
                compile_kernels(Feature.parse(name))
            except FeatureError as error:
                output.complain(f"{name} is not ready: {error}")
                failed = True
    raise SystemExit(1 if failed else 0)
