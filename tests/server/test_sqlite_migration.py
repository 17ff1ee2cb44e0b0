import itertools
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from texsim_server.stores.sqlite.store import SqliteStore

RELEASED = Path(__file__).parents[1] / "trust/formats/store-1-backup-1/texsim.sqlite"
MIGRATE_UNTIL_KILLED = """
import itertools, os, signal, sqlite3, sys
from texsim_server.stores.sqlite.schema import migrate

statements = itertools.count()
writer = sqlite3.connect(sys.argv[1], isolation_level=None)
writer.execute("PRAGMA cache_size = 1")  # so that half-done work reaches the disk
writer.set_trace_callback(
    lambda _: next(statements) == int(sys.argv[2]) and os.kill(os.getpid(), signal.SIGKILL)
)
migrate(writer)
"""
KEPT = {
    "textures": "texture, scope, key, id, digest, byte_count, metadata",
    **dict.fromkeys(["records", "originals", "vectors", "counts"], "*"),
}


def contents(path):
    with closing(sqlite3.connect(path)) as reader:
        assert reader.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return {t: set(reader.execute(f"SELECT {columns} FROM {t}")) for t, columns in KEPT.items()}


def test_a_kill_at_any_statement_of_the_migration_loses_nothing(tmp_path):
    before = contents(shutil.copy(RELEASED, tmp_path / "before.sqlite"))
    assert all(before.values())
    for statement in itertools.count():
        path = shutil.copy(RELEASED, tmp_path / f"{statement}.sqlite")
        run = subprocess.run([sys.executable, "-c", MIGRATE_UNTIL_KILLED, path, str(statement)])
        assert run.returncode in (0, -signal.SIGKILL)
        with closing(SqliteStore(path)) as store:
            assert all(len(store.list_rows(s, "", 1000)) == n for s, n in before["counts"])
        assert contents(path) == before
        if run.returncode == 0:
            break
    assert statement > 8
