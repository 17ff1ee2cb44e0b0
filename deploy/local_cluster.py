"""What compose.yaml starts, on loopback and without Docker: `make cluster`.

    python deploy/local_cluster.py [FOLDER]

Data and logs stay in FOLDER from one run to the next. The tests and benchmarks start their
engines with these functions too.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Self

import platformdirs
import redis
from filelock import FileLock

HOST = "127.0.0.1"
DURABLE = ("--appendonly", "yes", "--appendfsync", "always", "--save", "")
DASK = (sys.executable, "-m", "dask")
ON_LOOPBACK = ("--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0")
DASK_SETTINGS = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "500ms",
}
RULES = Path(__file__).resolve().parent / "prometheus"


class Process:
    """A program that runs in a folder of its own, logs there, and may listen on a port."""

    def __init__(
        self, folder: Path, port: int | None, *command: object, env: Mapping[str, str] = {}
    ) -> None:
        self.folder = folder
        self.port = port
        self.address = f"{HOST}:{port}"
        self._command = list(map(str, command))
        self._environment = {**os.environ, **env}
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.start()

    def start(self, *options: str) -> Self:
        with (self.folder / "log").open("ab") as log:
            self.child = subprocess.Popen(
                [*self._command, *options],
                cwd=self.folder,
                env=self._environment,
                stdout=log,
                stderr=log,
                process_group=0,  # so that Ctrl-C does not stop Redis before its servers
            )
        return self

    def listening(self) -> Self:
        def accepts() -> bool:
            if self.child.poll() is not None:
                raise ChildProcessError(f"{self.folder.name} stopped: see {self.folder / 'log'}")
            with socket.socket() as probe:
                return probe.connect_ex((HOST, self.port)) == 0

        wait_until(accepts)
        return self

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.child.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(30)
        self.kill()


def wait_until(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition.__qualname__} was still false after {seconds} s")
        time.sleep(0.05)


def free_port(preferred: int = 0) -> int:
    with suppress(OSError), socket.create_server((HOST, preferred)) as probe:
        return int(probe.getsockname()[1])
    return free_port()


def redis_server(folder: Path, *options: object) -> Process:
    port = free_port()
    command = "redis-server", "--bind", HOST, "--port", port, *DURABLE, *options
    return Process(folder, port, *command).listening()


def redis_node(folder: Path, meet: Process | None = None) -> Process:
    """A node for a Redis Cluster, with no slots yet."""
    bus = free_port()
    options = "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-node-timeout", 5000
    node = redis_server(folder, *options, "--repl-diskless-sync-delay", 0)
    if meet:
        admin(meet).execute_command("CLUSTER", "MEET", HOST, node.port, bus)
    return node


@contextmanager
def redis_cluster(folder: Path, size: int = 3) -> Iterator[list[Process]]:
    with ExitStack() as running:
        nodes: list[Process] = []
        for first, end in pairwise(16384 * number // size for number in range(size + 1)):
            node = redis_node(folder / f"redis-{len(nodes) + 1}", nodes[0] if nodes else None)
            nodes.append(running.enter_context(node))
            admin(node).execute_command("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
        wait_until(lambda: all(map(is_serving, nodes)))
        yield nodes


def admin(node: Process) -> redis.Redis:
    return redis.Redis(HOST, node.port or 0, decode_responses=True, protocol=2)


def is_serving(node: Process) -> bool:
    return "cluster_state:ok" in admin(node).execute_command("CLUSTER", "INFO")


def dask_scheduler(folder: Path) -> Process:
    port = free_port()
    command = *DASK, "scheduler", "--port", port
    return Process(folder, port, *command, *ON_LOOPBACK, env=DASK_SETTINGS)


def dask_worker(folder: Path, scheduler: Process) -> Process:
    command = *DASK, "worker", scheduler.address, "--nthreads", 1, "--local-directory", folder
    return Process(folder, None, *command, "--no-nanny", *ON_LOOPBACK, env=DASK_SETTINGS)


def replica(folder: Path, *options: object, port: int = 0) -> Process:
    port = free_port(port)
    command = sys.executable, "-m", "texsim_cli", "serve", "--listen", f"{HOST}:{port}"
    return Process(folder, port, *command, "--data", folder / "data", *options)


def prometheus(folder: Path, consoles: list[str]) -> Process:
    job = {"job_name": "texsim", "static_configs": [{"targets": consoles}]}
    rules = [str(RULES / "alerts.yml")]
    settings = {"global": {"scrape_interval": "15s"}, "rule_files": rules, "scrape_configs": [job]}
    folder.mkdir(exist_ok=True)
    (folder / "prometheus.yml").write_text(json.dumps(settings))
    port = free_port(9090)
    options = "--config.file=prometheus.yml", f"--storage.tsdb.path={folder / 'data'}"
    return Process(folder, port, "prometheus", *options, f"--web.listen-address={HOST}:{port}")


def supervise(processes: list[Process]) -> None:
    while True:
        time.sleep(2)
        for process in processes:
            if process.child.poll() is not None:
                print(f"{process.folder.name} has stopped: starting it again.", flush=True)
                process.start()


def main(folder: Path) -> None:
    if not shutil.which("redis-server"):
        sys.exit("error: install redis-server, version 7 or later")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with FileLock(folder / "lock", blocking=False), ExitStack() as running:
        processes = []

        def start(process: Process) -> Process:
            processes.append(running.enter_context(process))
            return process

        store = start(redis_server(folder / "redis"))
        wait_until(lambda: not admin(store).info()["loading"])
        scheduler = start(dask_scheduler(folder / "scheduler")).listening()
        for number in (1, 2):
            start(dask_worker(folder / f"worker-{number}", scheduler))
        shared = "--redis", f"redis://{store.address}", "--originals", folder / "originals"
        servers, consoles = [], []
        for number in (1, 2):
            consoles.append(f"{HOST}:{free_port(8079 + number)}")
            options = *shared, "--dask", scheduler.address, "--http", consoles[-1]
            server = start(replica(folder / f"server-{number}", *options, port=50050 + number))
            servers.append(server.listening().address)
        print(f"Data and logs: {folder}")
        print("Consoles:", *(f"http://{console}" for console in consoles))
        if shutil.which("prometheus"):
            metrics = start(prometheus(folder / "prometheus", consoles)).listening()
            print(f"Prometheus: http://{metrics.address}")
        else:
            print("Prometheus is not installed, so it was left out.")
        print(f"Try: texsim ingest FOLDER --server {','.join(servers)}")
        print("Ctrl-C stops everything.", flush=True)
        supervise(processes)


if __name__ == "__main__":
    default = platformdirs.user_data_path("texsim-cluster", appauthor=False)
    try:
        main(Path(sys.argv[1] if sys.argv[1:] else default).resolve())
    except KeyboardInterrupt:
        pass
    except OSError as error:
        sys.exit(f"error: {error}")
