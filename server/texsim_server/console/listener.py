"""The HTTP port."""

from texsim_server.api.gateway import Gateway


class Console:
    url: str

    def __init__(self, gateway: Gateway) -> None:
        raise NotImplementedError

    def close(self) -> None:
        pass
