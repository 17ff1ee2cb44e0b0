"""The one way into the API, whatever the transport."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from texsim.errors import TexsimError
from texsim.wire import METHODS
from texsim_server.api.backups import BackupsApi
from texsim_server.api.collections import CollectionsApi
from texsim_server.api.operations import OperationsApi
from texsim_server.api.quality import QualityApi
from texsim_server.api.textures import TexturesApi
from texsim_server.service import Service
from texsim_server.serving.admission import Call, current_call
from texsim_server.serving.cancellation import wanted
from texsim_server.serving.failures import failure_of


class Gateway:
    def __init__(self, service: Service, parts: ExitStack) -> None:
        self.service = service
        self.collections = CollectionsApi(service)
        self.textures = TexturesApi(service)
        self.operations = OperationsApi(service)
        self.backups = BackupsApi(service)
        self.quality = QualityApi(service)
        parts.callback(self.quality.close)

    def function(self, rpc: str) -> Callable[..., Any]:
        """What serves a call: `textures.batch_search` for "BatchSearch"."""
        api = getattr(self, METHODS[rpc].service.rpartition(".")[2].lower())
        function: Callable[..., Any] = getattr(api, re.sub(r"\B([A-Z])", r"_\1", rpc).lower())
        return function

    def authorize(self, rpc: str, authorization: str) -> None:
        """Transports call this before they read a request."""
        try:
            self.service.access.check(authorization, writes=not METHODS[rpc].read_only)
        except TexsimError as error:
            self.service.metrics.calls.labels(rpc, error.code).inc()
            raise

    @contextmanager
    def serving(self, rpc: str, is_wanted: Callable[[], bool]) -> Iterator[Call]:
        """Admits a call, counts it and lets it be cancelled. Raises only `TexsimError`."""
        metrics, code, start = self.service.metrics, "OK", time.perf_counter()
        outer, outer_call, call = wanted.get(), current_call.get(), None
        wanted.set(is_wanted)
        try:
            call = Call(self.service.admission)
            current_call.set(call)
            yield call
        except GeneratorExit:
            code = "CANCELLED"
            raise
        except Exception as error:
            failure = failure_of(error)
            code = failure.code
            raise failure.exception() from None
        finally:
            if call:
                call.end()
            wanted.set(outer)
            current_call.set(outer_call)
            metrics.calls.labels(rpc, code).inc()
            metrics.latency.labels(rpc).observe(time.perf_counter() - start)
