"""Work on images, run by a Dask cluster."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, TypeVar

import dask
from distributed import Client, KilledWorker
from distributed.comm.addressing import get_address_host_port

from texsim.errors import InvalidArgument, TexsimError, Unavailable
from texsim_features import Feature
from texsim_server.extraction import dask_worker as worker

TASKS_A_THREAD = 3  # in flight: one running, and the next ones' images already on their way
POLL_SECONDS = 0.5
CONNECT_SECONDS = 5
SILENCE_SECONDS = 20  # that the scheduler may take to answer, or be without a worker
LOST = "the connection to the scheduler was lost"

Result = TypeVar("Result")

log = logging.getLogger(__name__)


class DaskExecutor:
    """Connects in the background, and again after a loss: searches never need Dask."""

    def __init__(self, address: str) -> None:
        try:
            get_address_host_port(address)
        except (ValueError, NotImplementedError):
            raise InvalidArgument(f"--dask takes tcp://HOST:PORT, not {address!r}") from None
        # Each task carries its image, which Dask would take for a mistake.
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"})
        self._address = address
        self._session: _Session | None = None
        self._connected = asyncio.Event()
        self._closing = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._serve, name="dask", daemon=True)
        self._thread.start()

    @property
    def workers(self) -> int:
        session = self._session
        return session.threads if session else 1

    def submit(
        self, task: Callable[..., Result], features: Sequence[Feature], *arguments: Any
    ) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(self._run(task, features, arguments), self._loop)

    def close(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()

    def _serve(self) -> None:
        async def until_closed() -> None:
            connection = asyncio.create_task(self._stay_connected())
            await self._closing.wait()
            connection.cancel()
            await asyncio.wait([connection], timeout=CONNECT_SECONDS)

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(until_closed())

    async def _stay_connected(self) -> None:
        options = {"asynchronous": True, "set_as_default": False, "timeout": CONNECT_SECONDS}
        while not self._closing.is_set():
            try:
                async with Client(self._address, **options) as client:
                    await self._attend(_Session(client))
            except Exception as error:
                log.warning("cannot use Dask at %s: %r", self._address, error)
            await asyncio.sleep(POLL_SECONDS)

    async def _attend(self, session: "_Session") -> None:
        self._session = session
        self._connected.set()
        try:
            await session.watch()
        finally:
            self._connected.clear()
            self._session = None

    async def _run(
        self, task: Callable[..., Result], features: Sequence[Feature], arguments: Sequence[Any]
    ) -> Result:
        if self._session is None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._connected.wait(), CONNECT_SECONDS)
        if (session := self._session) is None:
            raise Unavailable(f"cannot reach the Dask scheduler at {self._address}")
        work = asyncio.create_task(session.run(task, features, arguments))
        try:
            either: list[asyncio.Future[Any]] = [work, session.ended]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if work.done() and not work.cancelled():
                return work.result()
            reason = session.ended.result() if session.ended.done() else LOST
            raise Unavailable(f"Dask at {self._address}: {reason}")
        finally:
            work.cancel()


class _Session:
    """One unbroken connection to a scheduler."""

    def __init__(self, client: Client) -> None:
        self.threads = 1
        self.ended: asyncio.Future[str] = asyncio.Future()
        self._client = client
        self._room = asyncio.Semaphore(0)
        self._most_threads = 0
        self._models: set[str] = set()
        self._sending_model = asyncio.Lock()
        self._one_suspect = asyncio.Lock()

    async def watch(self) -> None:
        """Follow the number of workers, until the scheduler or all of them are gone."""
        client, reason = self._client, LOST
        stream, staffed = client.scheduler_comm, time.monotonic()
        # Not awaited: it ends only when every worker has answered, and one may be hung.
        unpausing = asyncio.ensure_future(client.register_plugin(worker.NeverPause()))
        try:
            # Dask reconnects by itself, but perhaps to a new scheduler, which lacks the models.
            while client.scheduler_comm is stream:
                workers = await asyncio.wait_for(client.nthreads(), SILENCE_SECONDS)
                # Even with none, some work is sent: that is what makes an adaptive cluster grow.
                self._resize(max(sum(workers.values()), 1))
                if workers:
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > SILENCE_SECONDS:
                    reason = "it has no workers"
                    break
                await asyncio.sleep(POLL_SECONDS)
            raise ConnectionError(reason)
        finally:
            unpausing.cancel()
            self.ended.set_result(reason)

    def _resize(self, threads: int) -> None:
        for _ in range(TASKS_A_THREAD * (threads - self._most_threads)):
            self._room.release()
        self.threads, self._most_threads = threads, max(threads, self._most_threads)

    async def run(
        self, task: Callable[..., Result], features: Sequence[Feature], arguments: Sequence[Any]
    ) -> Result:
        async with self._room:
            with suppress(KilledWorker):
                return await self._attempt(task, features, arguments)
            # Dask blames every task that the dead workers held, even those that had not started.
            async with self._one_suspect:
                with suppress(KilledWorker):
                    return await self._attempt(task, features, arguments)
            raise TexsimError("this image crashed each Dask worker that tried it")

    async def _attempt(
        self, task: Callable[..., Result], features: Sequence[Feature], arguments: Sequence[Any]
    ) -> Result:
        remote = None
        try:
            await self._send_models(features)
            references = [worker.reference_to(feature) for feature in features]
            remote = self._client.submit(worker.run, task, references, *arguments, pure=False)
            result: Result = await remote
            return result
        except (OSError, CancelledError) as error:
            if remote is not None and remote.status == "error":
                raise
            raise Unavailable(f"Dask did not finish the work: {error}") from error
        finally:
            if remote is not None:
                remote.release()

    async def _send_models(self, features: Sequence[Feature]) -> None:
        for feature in features:
            if feature.fitted is not None:
                async with self._sending_model:
                    if feature.identity not in self._models:
                        await self._client.register_plugin(worker.FittedModel(feature))
                        self._models.add(feature.identity)
