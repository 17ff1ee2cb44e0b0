"""Write the fixture of this version's formats: python -m tests.trust.make_format

Run it once, when the store's or the backup's format number goes up. Never rewrite an older one.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.servers import local_server
from tests.trust import library
from texsim_client import Client
from texsim_server.backups import file
from texsim_server.service import STORE_FILE
from texsim_server.stores.sqlite import database

FORMATS = Path(__file__).parent / "formats"
CURRENT = FORMATS / f"store-{database.FORMAT_VERSION}-backup-{file.FORMAT_VERSION}"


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


def main():
    with tempfile.TemporaryDirectory() as name:
        data, made = Path(name, "data"), Path(name, "made")
        made.mkdir()
        with local_server(data) as server, Client(server.address) as client:
            library.fill(server.address)
            client.backup(made / "backup")
            (made / "history.json").write_text(json.dumps(history(server.address), indent=1) + "\n")
        with closing(sqlite3.connect(data / STORE_FILE)) as store:
            store.execute("VACUUM")
        shutil.copy(data / STORE_FILE, made)
        shutil.copytree(made, CURRENT)


if __name__ == "__main__":
    main()
