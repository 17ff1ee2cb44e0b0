"""The Quality service."""

from texsim_server.service import Service


class QualityApi:
    def __init__(self, service: Service) -> None:
        self._service = service

    def close(self) -> None:
        pass
