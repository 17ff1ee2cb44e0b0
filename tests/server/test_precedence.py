import threading
from concurrent.futures import ThreadPoolExecutor, wait

from tests.servers import local_server, pattern
from texsim_client import Client, Item
from texsim_evaluation import Scorer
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


def test_long_evaluations_leave_room_for_searches_by_image(tmp_path, monkeypatch):
    begun, allowed, leaderboard = threading.Semaphore(0), threading.Event(), Scorer.leaderboard

    def held_back(*arguments):
        begun.release()
        assert allowed.wait(60)
        return leaderboard(*arguments)

    monkeypatch.setattr(Scorer, "leaderboard", held_back)
    with local_server(tmp_path, workers=2) as server, Client(server.address, retry_for=0) as client:
        client.create_collection("lbp-basic", size=64)
        client.ingest(Item(str(n), pattern(n), {"kind": str(n % 2)}) for n in range(6))
        client.create_truth("kinds", metadata_key="kind")
        with ThreadPoolExecutor() as threads:
            evaluations = [threads.submit(client.evaluate, "kinds") for _ in range(2)]
            try:
                assert all(begun.acquire(timeout=60) for _ in evaluations)
                assert client.search(pattern(3)).hits[0].id == "3"
            finally:
                allowed.set()
        assert all(evaluation.result().results for evaluation in evaluations)
