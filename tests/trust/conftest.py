import dataclasses
import threading
import time

import pytest

from texsim_features.codes import basic


class Gate:
    """Holds up each extraction of `lbp-basic:level=0` while it is shut, and counts them."""

    def __init__(self):
        self.open = threading.Event()
        self.open.set()
        self.entered = []
        self.seconds = 0  # that each takes once it is let through


@pytest.fixture
def gate(monkeypatch):
    gate, real = Gate(), basic.LBP_BASIC

    def describe(level):
        gate.entered.append(level.index)
        gate.open.wait(120)
        time.sleep(gate.seconds)
        return real.describe(level)

    monkeypatch.setattr(basic, "LBP_BASIC", dataclasses.replace(real, describe=describe))
    yield gate
    gate.open.set()
