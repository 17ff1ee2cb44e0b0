"""Write the fixture of this version's formats: python -m tests.trust.make_format FOLDER

Run it when a format's number goes up, with the oldest Redis that texsim supports. Never rewrite
the fixture of a released format.
"""

import json
import shutil
import socket
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from deploy.local_cluster import HOST, redis_server
from tests.servers import local_server
from tests.trust import library, redis_archive, study
from texsim_client import Client

FORMATS = Path(__file__).parent / "formats"
STORE_FILE = "texsim.sqlite"
UNFINISHED = "lbp-basic:level=1"


def history(address):
    """Results that were stored, and so must read the same whatever the features become."""
    with Client(address, collection="images") as client:
        evaluation = client.get_evaluation(next(client.list_evaluations()).name)
        return {
            "truth": client.get_truth("kinds").texture_count,
            "scores": [{m: s.value for m, s in r.scores.items()} for r in evaluation.results],
            "baseline": dict(client.get_monitor("watch").baseline),
            "check": next(client.list_checks("watch")).name,
            "operation": next(client.list_operations()).name,
        }


@contextmanager
def refusing_address():
    with socket.socket() as held:
        held.bind((HOST, 0))
        yield f"{HOST}:{held.getsockname()[1]}"


def leave_an_operation_unfinished(data, **settings):
    with (
        refusing_address() as scheduler,
        local_server(data, dask=scheduler, **settings) as server,
        Client(server.address, collection="twins") as client,
    ):
        client.update_collection(add=UNFINISHED)


def make_sqlite_and_backup(data, made):
    with (
        refusing_address() as webhook,  # so that an alert stays undelivered
        local_server(data, http=f"{HOST}:0", webhook=f"http://{webhook}") as server,
        Client(server.address) as client,
    ):
        library.fill(server.address)
        study.fill(server)
        client.backup(made / "backup")
        (made / "history.json").write_text(json.dumps(history(server.address), indent=1) + "\n")
        (made / "records.json").write_text(json.dumps(study.records(server)) + "\n")
    leave_an_operation_unfinished(data)
    with closing(sqlite3.connect(data / STORE_FILE)) as store:
        store.execute("VACUUM INTO ?", [str(made / STORE_FILE)])


def make_redis(folder, made):
    with redis_server(folder / "redis") as node:
        settings = {"redis": f"redis://{node.address}", "originals": str(folder / "originals")}
        with local_server(folder / "data", **settings) as server, Client(server.address) as client:
            client.restore(made / "backup")
        leave_an_operation_unfinished(folder / "data", **settings)
        redis_archive.save(node, folder / "originals", made / "redis.zip")


def main(fixture):
    with tempfile.TemporaryDirectory() as name:
        made = Path(name, "made")
        made.mkdir()
        make_sqlite_and_backup(Path(name, "sqlite"), made)
        make_redis(Path(name, "shared"), made)
        shutil.copytree(made, fixture, dirs_exist_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
