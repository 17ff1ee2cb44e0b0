"""What one search of the default collection costs: through the client, and as a command."""

import os
import subprocess
import sys
from itertools import cycle

import cv2
import grpc
import numpy as np
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from benchmarks.search.measures import report
from benchmarks.search.served import serving
from benchmarks.speed.files import PHOTOGRAPH, default_folder, large_jpegs
from benchmarks.speed.measures import Job, medians
from tests.servers import TEXSIM


def photo() -> None:
    """Search with a 12-megapixel JPEG through the client, in full OpenCV decodes of it."""
    files = [path.read_bytes() for path in large_jpegs(PHOTOGRAPH, 5)]
    print("  megabytes:", *(f"{len(file) / 1e6:.1f}" for file in files))
    decoded, sent = cycle(files), cycle(files)
    with serving(default_folder()) as (_, client):
        jobs: dict[str, Job] = {
            "decode": lambda: cv2.imdecode(np.frombuffer(next(decoded), "B"), cv2.IMREAD_COLOR),
            "search": lambda: client.search(next(sent)),
        }
        unit, ours = medians(jobs, turns=50)
    report("search over decode", ours / unit)


def by_id() -> None:
    """Search by id through the client, in gRPC health calls."""
    with serving(default_folder()) as (process, client):
        ids = cycle([texture.id for texture in client.list_textures()])
        with grpc.insecure_channel(process.address, [("grpc.enable_http_proxy", 0)]) as channel:
            health = HealthStub(channel)
            jobs: dict[str, Job] = {
                "health": lambda: health.Check(HealthCheckRequest()),
                "search": lambda: client.search(id=next(ids)),
            }
            unit, ours = medians(jobs, turns=50, calls_a_turn=100)
    report("search over health", ours / unit)


def command() -> None:
    """`texsim search --id` on a data folder, in runs of `python -c "import numpy, grpc"`."""
    jobs = {
        "imports": running(sys.executable, "-c", "import numpy, grpc"),
        "search": running(*TEXSIM, "search", "--id", "001", "--data", str(default_folder())),
    }
    unit, ours = medians(jobs, turns=15)
    report("search over imports", ours / unit)


def running(*words: str) -> Job:
    """With compiled bytecode, as an installed package has."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    return lambda: subprocess.run(words, check=True, capture_output=True, env=environment)
