"""texsim serve"""

import gc
import logging
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from texsim_cli import output
from texsim_cli.target import Dask, Data, server_settings

if TYPE_CHECKING:
    from texsim_server.server import Server

DEFAULT_HTTP = "127.0.0.1:8080"
M_ARENA_MAX = -8
OPEN_FILES = 10_240  # the most that macOS allows

app = typer.Typer()


def _text(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def _file(help: str) -> Any:
    return typer.Option(metavar="FILE", exists=True, dir_okay=False, help=help)


@app.command()
def serve(
    data: Data = None,
    listen: Annotated[str | None, _text("HOST:PORT", "gRPC. [default: 127.0.0.1:50051]")] = None,
    http: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT",
            envvar="TEXSIM_HTTP",
            help="The console, JSON API and metrics, or 'off'. "
            f"[default: {DEFAULT_HTTP}, or any free port if that is taken]",
        ),
    ] = None,
    redis: Annotated[str | None, _text("URL", "Share this Redis with other replicas.")] = None,
    originals: Annotated[str | None, _text("URL", "With --redis: where images are kept.")] = None,
    dask: Dask = None,
    workers: Annotated[int | None, _text("N", "Extraction threads. [default: one a core]")] = None,
    webhook: Annotated[str | None, _text("URL", "Where monitors post their alerts.")] = None,
    tls_cert: Annotated[Path | None, _file("Serve TLS with this certificate.")] = None,
    tls_key: Annotated[Path | None, _file("The certificate's private key.")] = None,
    tls_client_ca: Annotated[Path | None, _file("Require client certificates from this.")] = None,
) -> None:
    """Run the server.

    Each option also comes from a variable, such as TEXSIM_LISTEN. API keys come only from
    TEXSIM_WRITE_KEYS and TEXSIM_READ_KEYS, and are required beyond loopback.
    """
    options = dict(locals())
    del options["http"]
    settings = server_settings(options, http=None if http == "off" else http or default_http())
    limit_heaps(settings.workers)

    from texsim_server.server import Server
    from texsim_server.telemetry.logs import log_as_json

    log_as_json()
    allow_open_files()
    stopping = stop_on_signal()
    with Server(settings) as server:
        output.say(f"gRPC on {server.address}")
        if server.console_url:
            output.say(f"console on {server.console_url}")
        run_until(stopping, server)


def default_http() -> str:
    import socket

    host, _, port = DEFAULT_HTTP.partition(":")
    with suppress(OSError), socket.create_server((host, int(port))):
        return DEFAULT_HTTP
    return f"{host}:0"


def limit_heaps(workers: int) -> None:
    """glibc makes eight heaps a core, and each keeps the last large images that it held."""
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, workers + 1)


def allow_open_files() -> None:
    """Each index and each connection holds some, and macOS starts a process with 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < OPEN_FILES:
            wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def stop_on_signal() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


def run_until(stopping: threading.Event, server: "Server") -> None:
    from texsim_client import Cancelled
    from texsim_server.serving.cancellation import wanted

    log = logging.getLogger("texsim_server")
    # At the default of 5 ms, a search waits that long behind ingest each time it needs the GIL.
    sys.setswitchinterval(0.0002)
    wanted.set(lambda: not stopping.is_set())
    with suppress(Cancelled):
        server.warm()
        gc.freeze()  # else each full collection walks numba's objects, and stalls every call
        log.info("serving", extra={"address": server.address})
    wanted.set(lambda: True)
    while not stopping.is_set():  # `wait` holds a lock that the signal's handler needs
        time.sleep(0.1)
    log.info("draining")
