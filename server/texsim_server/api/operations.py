"""The Operations service."""

from texsim.v1.operations import Operation, OperationPage
from texsim_server.collections.jobs import Job
from texsim_server.service import Service
from texsim_server.serving import limits


class OperationsApi:
    def __init__(self, service: Service) -> None:
        self._collections = service.collections
        self._operations = service.operations

    def get_operation(self, name: str) -> Operation:
        return self._operations.jobs.get(name).describe()

    def list_operations(self, page_size: int, page_token: str, collection: str) -> OperationPage:
        scope = self._collections.get(collection).scope if collection else ""

        def first(count: int) -> list[Job]:
            if not scope:
                return self._operations.jobs.all(page_token, count)
            jobs = self._operations.jobs.all(page_token)
            return [job for job in jobs if job.scope == scope][:count]

        jobs, token = limits.page(first, page_size, lambda job: job.operation.name)
        return OperationPage([job.describe() for job in jobs], token)

    def cancel_operation(self, name: str) -> None:
        self._operations.cancel(name)
