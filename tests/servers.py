"""Real servers for tests: in this process, or as `texsim serve` in another."""

import io
import json
import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from texsim_server.server import Server
from texsim_server.settings import Settings

TEXSIM = [sys.executable, "-m", "texsim_cli"]


def local_server(folder, **settings):
    return Server(Settings(data=folder, **{"listen": "127.0.0.1:0", **settings}))


@contextmanager
def server_process(folder, *options, env=None, **popen):
    """Yields the process, with its gRPC `address`. It is killed on leaving."""
    command = [*TEXSIM, "serve", "--data", folder, "--listen", "127.0.0.1:0", "--http", "off"]
    with subprocess.Popen(
        [*command, *options],
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, **(env or {})},
        **popen,
    ) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("gRPC on"), "the server did not start"
            process.address = line.split()[-1]
            yield process
        finally:
            process.kill()


def texsim(*arguments, env=None, **run):
    """Run the command in a process of its own."""
    command = [*TEXSIM, *map(str, arguments)]
    environment = {**os.environ, **(env or {})}
    return subprocess.run(command, capture_output=True, text=True, env=environment, **run)


def texsim_json(*arguments, **run):
    done = texsim(*arguments, "--json", **run)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def pattern(seed, side=64):
    """A synthetic 8-bit texture: noise with a grain that depends on the seed."""
    random = np.random.default_rng(seed)
    grain = gaussian_filter(random.normal(size=(side, side)), random.uniform(0.4, 3, 2) * side / 64)
    return np.clip(128 + 40 * grain / grain.std(), 0, 255).astype(np.uint8)


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()
