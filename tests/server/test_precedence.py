import threading
from concurrent.futures import wait

from tests.servers import pattern
from texsim_server.extraction.executors import LocalExecutor
from texsim_server.serving.precedence import searches


def test_extraction_leaves_one_core_to_searches_and_takes_it_back():
    executor, started, finish = LocalExecutor(2), threading.Semaphore(0), threading.Event()

    def task(_):
        started.release()
        finish.wait(60)

    with searches.running():
        futures = [executor.submit(task, []) for _ in range(2)]
        assert started.acquire(timeout=60)
        assert not started.acquire(timeout=0.3)
    assert started.acquire(timeout=60)
    finish.set()
    assert not wait(futures, 60).not_done
    executor.close()


def test_ingest_finishes_beside_a_search_that_never_ends(client):
    client.create_collection("lbp-basic", size=64)
    with searches.running():
        assert client.add("a", pattern(1)).outcome == "created"
