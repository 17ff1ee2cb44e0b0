"""The Operations service."""

from texsim.v1.operations import Operation, OperationPage
from texsim_server.service import Service
from texsim_server.serving import limits


class OperationsApi:
    def __init__(self, service: Service) -> None:
        self._collections = service.collections
        self._operations = service.operations

    def get_operation(self, name: str) -> Operation:
        return self._operations.jobs.get(name).describe()

    def list_operations(self, page_size: int, page_token: str, collection: str) -> OperationPage:
        jobs = self._operations.jobs.all(page_token)
        if collection:
            scope = self._collections.get(collection).scope
            jobs = [job for job in jobs if job.scope == scope]
        page, token = limits.page(lambda count: jobs[:count], page_size, lambda j: j.operation.name)
        return OperationPage([job.describe() for job in page], token)

    def cancel_operation(self, name: str) -> None:
        self._operations.cancel(name)
