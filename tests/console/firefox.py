"""The Firefox on PATH, kept off the network. Playwright cannot drive it, so Marionette does."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

FIREFOX = shutil.which("firefox-esr")
PATIENCE = 120  # seconds
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}


@contextmanager
def firefox(profile):
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    port_file = profile / "MarionetteActivePort"
    with subprocess.Popen(command) as process:
        try:
            port = until(lambda: port_file.exists() and port_file.read_text())
            with (
                socket.create_connection(("127.0.0.1", int(port))) as connection,
                connection.makefile("rwb") as stream,
            ):
                yield Window(stream)
        finally:
            process.kill()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


class Window:
    """Elements are named by XPath, and are waited for."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()  # a greeting
        self._send("NewSession")
        self._send("SetTimeouts", implicit=1000 * PATIENCE)

    def open(self, url):
        self._send("Navigate", url=url)

    def back(self):
        self._send("Back")

    def find(self, path):
        (element,) = self._send("FindElement", using="xpath", value=path)["value"].values()
        return element

    def click(self, path):
        self._send("ElementClick", id=self.find(path))

    def type(self, path, text):
        self._send("ElementSendKeys", id=self.find(path), text=str(text))

    def run(self, expression):
        return self._send("ExecuteScript", script=f"return {expression}", args=[])["value"]

    def _send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error["message"]
        return result

    def _receive(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))
