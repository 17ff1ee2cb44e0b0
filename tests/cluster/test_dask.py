"""The Dask executor, on a scheduler and workers in processes of their own."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from distributed import Client

from deploy.local_cluster import DASK, ON_LOOPBACK, Process, dask_scheduler, free_port, wait_until
from tests.cluster import tasks
from tests.servers import pattern, png
from texsim.errors import InvalidArgument, TexsimError, Unavailable
from texsim_features import Feature, ImageError
from texsim_features.codes import basic
from texsim_server.backends import open_executor
from texsim_server.extraction.dask_executor import TASKS_A_THREAD
from texsim_server.extraction.executors import extract_all, in_order

LBP = [Feature.parse("lbp-basic")]


@pytest.fixture
def executor(dask):
    with closing(open_executor(dask.scheduler.address, 1)) as opened:
        wait_until(lambda: opened.workers == 2)
        yield opened


def fitted(seed):
    feature = Feature.parse("sdot")
    random = np.random.default_rng(seed)
    return feature.with_model({name: random.permutation(a) for name, a in feature.model.items()})


def users_of_model(executor, feature):
    return set(in_order(executor, tasks.model_in_use, [feature], [(0.05,)] * 8))


def test_workers_give_the_same_vectors_in_order(executor):
    arguments = [(png(pattern(seed)), 64) for seed in range(12)]
    found = list(in_order(executor, extract_all, LBP, arguments))
    assert np.array_equal(found, [extract_all(LBP, *these) for these in arguments])


def test_errors_of_the_task_keep_their_type(executor, tmp_path):
    with pytest.raises(ImageError):
        executor.submit(extract_all, LBP, b"not an image", 64).result()
    with pytest.raises(FileNotFoundError):
        executor.submit(tasks.open_file, [], tmp_path / "absent").result()


def test_a_worker_with_another_version_of_a_feature_is_refused(executor, monkeypatch):
    monkeypatch.setattr(basic, "LBP_BASIC", replace(basic.LBP_BASIC, version=999))
    with pytest.raises(Unavailable, match="another version of lbp-basic"):
        executor.submit(extract_all, [Feature.parse("lbp-basic")], png(pattern(0)), 64).result()


def test_work_in_flight_is_bounded_and_waiting_work_can_be_cancelled(dask, executor, tmp_path):
    futures = [executor.submit(tasks.held, [], tmp_path / "go", number) for number in range(50)]
    wait_until(lambda: len(list(tmp_path.glob("started-*"))) == 2)
    with Client(dask.scheduler.address, set_as_default=False) as observer:
        assert sum(map(len, observer.processing().values())) <= 2 * TASKS_A_THREAD
    assert all(future.cancel() for future in futures[20:])
    (tmp_path / "go").touch()
    assert [future.result() for future in futures[:20]] == list(range(20))
    assert len(list(tmp_path.glob("started-*"))) == 20


def test_a_killed_worker_loses_nothing_and_its_successor_gets_the_model(dask, executor, tmp_path):
    feature, victim = fitted(0), dask.workers[0]
    before = set()
    wait_until(lambda: before.update(users_of_model(executor, feature)) or len(before) >= 2)
    assert sorted(pid for pid, _, _ in before) == sorted(w.child.pid for w in dask.workers)

    futures = [executor.submit(tasks.held, [], tmp_path / "go", number) for number in range(10)]
    wait_until(lambda: len(list(tmp_path.glob("started-*"))) == 2)
    victim.kill()
    victim.start()
    (tmp_path / "go").touch()
    assert [future.result() for future in futures] == list(range(10))

    def successor_has_model():
        users = users_of_model(executor, feature)
        return (victim.child.pid, feature.identity) in {(pid, used) for pid, _, used in users}

    wait_until(successor_has_model)


def test_a_task_that_crashes_workers_fails_alone(dask, executor, tmp_path, monkeypatch):
    monkeypatch.setattr("texsim_server.extraction.dask_executor.SILENCE_SECONDS", 600)
    gate, crashes = tmp_path / "go", []

    def restarted_twice():
        crashes.extend(each.start() for each in dask.workers if each.child.poll() is not None)
        return len(crashes) == 2

    def allow_failures(number, dask_scheduler):
        dask_scheduler.allowed_failures = number

    with Client(dask.scheduler.address, set_as_default=False) as observer:
        observer.run_on_scheduler(allow_failures, 0)
        try:
            fatal = executor.submit(tasks.crash, [], gate)
            wait_until((tmp_path / "started-crash").exists)
            others = [executor.submit(tasks.held, [], gate, number) for number in range(5)]
            wait_until(lambda: min(map(len, observer.processing().values())) >= 2)
            gate.touch()
            wait_until(restarted_twice)
            with pytest.raises(TexsimError, match="crashed each"):
                fatal.result(120)
            assert [future.result(120) for future in others] == list(range(5))
            wait_until(lambda: len(observer.nthreads()) == 2)
        finally:
            observer.run_on_scheduler(allow_failures, 3)


def test_a_lost_scheduler_is_unavailable_until_there_is_another(dask, executor, tmp_path):
    feature = fitted(1)
    users_of_model(executor, feature)
    futures = [executor.submit(tasks.held, [], tmp_path / "go", number) for number in range(20)]
    wait_until(lambda: list(tmp_path.glob("started-*")))
    for process in (dask.scheduler, *dask.workers):
        process.kill()
    try:
        assert all(isinstance(future.exception(60), Unavailable) for future in futures)
    finally:
        for process in (dask.scheduler, *dask.workers):
            process.start()
    wait_until(lambda: executor.submit(extract_all, [], png(pattern(0)), 64).exception() is None)
    assert {used for _, _, used in users_of_model(executor, feature)} == {feature.identity}


def test_a_scheduler_that_is_absent_or_has_no_workers_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("texsim_server.extraction.dask_executor.CONNECT_SECONDS", 0.5)
    monkeypatch.setattr("texsim_server.extraction.dask_executor.SILENCE_SECONDS", 1)
    absent = f"127.0.0.1:{free_port()}"
    with closing(open_executor(absent, 1)) as executor, pytest.raises(Unavailable, match=absent):
        executor.submit(extract_all, LBP, b"", 64).result()
    with (
        dask_scheduler(tmp_path) as alone,
        closing(open_executor(alone.listening().address, 1)) as executor,
    ):
        wait_until(lambda: "no workers" in str(executor.submit(extract_all, []).exception()), 60)


def test_an_address_without_a_port_is_refused():
    with pytest.raises(InvalidArgument, match="HOST:PORT"):
        open_executor("127.0.0.1", 1)


def test_a_worker_past_its_memory_limit_still_works(tmp_path):
    def statuses(dask_scheduler):
        return [worker.status.name for worker in dask_scheduler.workers.values()]

    with dask_scheduler(tmp_path / "scheduler") as scheduler:
        address = scheduler.listening().address
        flags = "--nthreads", 1, "--no-nanny", "--memory-limit", "20MB", *ON_LOOPBACK
        with (
            Process(tmp_path / "worker", None, *DASK, "worker", address, *flags),
            Client(address, set_as_default=False) as observer,
        ):
            wait_until(lambda: observer.run_on_scheduler(statuses) == ["paused"])
            with closing(open_executor(address, 1)) as executor:
                for seed in range(3):
                    image = png(pattern(seed))
                    found = executor.submit(extract_all, LBP, image, 64).result(120)
                    assert np.array_equal(found, extract_all(LBP, image, 64))
