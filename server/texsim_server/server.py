"""A running server."""

from contextlib import ExitStack
from typing import Self

from texsim_server.api.gateway import Gateway
from texsim_server.collections.upkeep import start_polling
from texsim_server.extraction.executors import use_one_thread_a_task
from texsim_server.rpc.listener import Listener
from texsim_server.service import Service
from texsim_server.settings import Settings


class Server:
    """Takes calls from the moment it is made, and reports healthy once `warm` has run.

    with Server(Settings(data=folder, listen="127.0.0.1:0")) as server:
        client = Client(server.address)
    """

    def __init__(self, settings: Settings, *, on_demand: bool = False) -> None:
        """A server for one command loads its services and image libraries `on_demand`."""
        with ExitStack() as parts:
            self.service = Service(settings, parts)
            gateway = Gateway(self.service, parts)
            if not on_demand:
                use_one_thread_a_task()
                gateway.load_all()
            self._listener = Listener(gateway)
            parts.callback(self._listener.close)
            self.address = self._listener.address
            self.console_url: str | None = None
            if settings.http:
                from texsim_server.console.listener import Console  # the web framework loads slowly

                console = Console(gateway)
                parts.callback(console.close)
                self.console_url = console.url
            self._parts = parts.pop_all()

    def warm(self) -> None:
        self.service.warm()
        if self.service.store.shared:
            self._parts.callback(start_polling(self.service.collections).close)
        self._listener.set_healthy(True)

    def close(self) -> None:
        """Drain the calls under way, save the indexes and release the data folder."""
        self._parts.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
