import pytest
from typer.testing import CliRunner

from texsim_cli.main import app


@pytest.fixture
def run(server, client):
    def invoke(*arguments, status=0, **options):
        target = ["--server", server.address, "--collection", client.collection]
        result = CliRunner().invoke(app, [*map(str, arguments), *target], **options)
        assert result.exit_code == status, (result.output, result.exception)
        return result

    return invoke
