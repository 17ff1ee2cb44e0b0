import pytest

from tests.server.quality.receiver import webhook_receiver
from tests.server.quality.synthetic import fill
from texsim_server.quality import scheduler


@pytest.fixture
def filled(client):
    return fill(client)


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(scheduler, "POLL_SECONDS", 0.05)
    with webhook_receiver() as running:
        yield running
