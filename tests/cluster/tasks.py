"""Tasks for Dask workers, which import this module."""

import os
import time


def model_in_use(features, seconds):
    """The process, and which copy of the model it was given."""
    time.sleep(seconds)
    (feature,) = features
    return os.getpid(), id(feature.model), feature.identity


def held(features, gate, number):
    """Says that it has started, and waits for the file `gate`."""
    (gate.parent / f"started-{number}").touch()
    while not gate.exists():
        time.sleep(0.02)
    return number


def crash(features, gate):
    held(features, gate, "crash")
    os._exit(1)


def open_file(features, path):
    return path.read_bytes()
