"""The Backups service."""

from texsim_server.service import Service


class BackupsApi:
    def __init__(self, service: Service) -> None:
        self._service = service
