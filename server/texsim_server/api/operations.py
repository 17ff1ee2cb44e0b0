"""The Operations service."""

from texsim.v1.operations import Operation, OperationPage
from texsim_server.service import Service
from texsim_server.serving import limits


class OperationsApi:
    def __init__(self, service: Service) -> None:
        self._operations = service.operations

    def get_operation(self, name: str) -> Operation:
        return self._operations.jobs.get(name).describe()

    def list_operations(self, page_size: int, page_token: str) -> OperationPage:
        jobs, token = limits.page(
            lambda count: self._operations.jobs.all(page_token, count),
            page_size,
            lambda job: job.operation.name,
        )
        return OperationPage([job.describe() for job in jobs], token)

    def cancel_operation(self, name: str) -> None:
        self._operations.cancel(name)
