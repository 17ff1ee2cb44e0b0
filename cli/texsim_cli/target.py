"""The options that say which server and collection a command acts on."""

import functools
import gc
import inspect
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from texsim_cli.output import showing_upgrade

if TYPE_CHECKING:
    from texsim_client import Client
    from texsim_server.settings import Settings

Data = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        file_okay=False,
        help="Data folder. [default: TEXSIM_DATA, or one for this user]",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Dask = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Extract on this Dask cluster.")]


class NoData(ValueError):
    """The data folder has not been started."""


def _file(variable: str, help: str) -> Any:
    return typer.Option(envvar=variable, exists=True, dir_okay=False, metavar="FILE", help=help)


@dataclass(frozen=True)
class Target:
    """The API key comes only from TEXSIM_API_KEY: other users can read a command line."""

    data: Data = None
    server: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT",
            help="Use this server, or these replicas joined by commas. [default: TEXSIM_SERVER]",
        ),
    ] = None
    collection: Annotated[
        str, typer.Option(envvar="TEXSIM_COLLECTION", metavar="NAME", help="The collection.")
    ] = "default"
    json: Json = False
    tls: Annotated[
        bool, typer.Option("--tls", envvar="TEXSIM_TLS", help="Reach the server over TLS.")
    ] = False
    ca: Annotated[Path | None, _file("TEXSIM_CA", "Trust this certificate authority.")] = None
    client_cert: Annotated[Path | None, _file("TEXSIM_CLIENT_CERT", "For mutual TLS.")] = None
    client_key: Annotated[Path | None, _file("TEXSIM_CLIENT_KEY", "For mutual TLS.")] = None

    @property
    def address(self) -> str | None:
        """Of the server to reach, or None to start one."""
        if self.server == "":  # an unset shell variable must not send a command to local data
            raise typer.BadParameter("--server is empty")
        if self.server and self.data:
            raise typer.BadParameter("give --data or --server, not both")
        return None if self.data else self.server or os.environ.get("TEXSIM_SERVER") or None

    @contextmanager
    def connect(self, dask: str | None = None, *, creates: bool = False) -> Iterator["Client"]:
        """A client of the named server, or of one started inside this process.

        Only a command that `creates` collections may start a new data folder.
        """
        with self._client(dask, creates) as client, showing_upgrade(client):
            yield client

    @contextmanager
    def _client(self, dask: str | None, creates: bool) -> Iterator["Client"]:
        with _loading():
            from texsim_client import Client

        if address := self.address:
            if dask:
                raise typer.BadParameter("give --dask to the server, which does the extracting")
            with Client(
                address,
                collection=self.collection,
                api_key=os.environ.get("TEXSIM_API_KEY", "").strip(),
                tls=self.tls,
                ca=self.ca,
                cert=self.client_cert,
                key=self.client_key,
            ) as client:
                yield client
            return

        with _loading():
            from texsim_server.server import Server
            from texsim_server.service import STORE_FILE

        key = secrets.token_hex()  # keeps the machine's other users off the port
        private = dict.fromkeys(["http", "tls_cert", "tls_key", "tls_client_ca"], None)
        settings = server_settings(
            {"data": self.data, "dask": dask},
            listen="127.0.0.1:0",
            write_keys=[key],
            read_keys=[],
            search_keys=[],
            **private,
        )
        if not (creates or settings.redis or (settings.data / STORE_FILE).exists()):
            raise NoData(
                f"there is no texsim data in {settings.data}: "
                "start with `texsim ingest`, or give another --data or a --server"
            )
        with (
            Server(settings, on_demand=True) as server,
            Client(server.address, collection=self.collection, api_key=key) as client,
        ):
            yield client


@contextmanager
def _loading() -> Iterator[None]:
    """Imports make many objects and no garbage, so collecting during them only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # into the oldest generation, unexamined
        gc.enable()


def server_settings(options: dict[str, Any], **fixed: Any) -> "Settings":
    """The options that were given, over the TEXSIM_* variables."""
    from pydantic import ValidationError

    from texsim_server.settings import Settings

    try:
        return Settings(**{k: v for k, v in options.items() if v is not None}, **fixed)
    except ValidationError as error:
        problems = (
            ": ".join([*map(str, problem["loc"]), problem["msg"].removeprefix("Value error, ")])
            for problem in error.errors()
        )
        raise ValueError("; ".join(problems)) from None


def with_target(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `Target`, gathered in its first parameter."""
    shared = inspect.signature(Target).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        command(Target(**{name: arguments.pop(name) for name in shared}), **arguments)

    parameters = [*own, *(p.replace(kind=p.KEYWORD_ONLY) for p in shared.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
