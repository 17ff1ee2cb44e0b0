"""A real webhook on loopback, and a way to wait for it."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


@contextmanager
def webhook_receiver():
    """Has `url`, the `alerts` it accepted, and `refusals`: statuses to answer with first."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.refusals.pop(0) if server.refusals else 200
            if status == 200:
                server.credentials.append(self.headers["Authorization"])
                server.alerts.append(body)
            self.send_response(status)
            self.send_header("Location", server.url)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/alerts"
        server.alerts, server.credentials, server.refusals = [], [], []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def statuses(receiver):
    return [alert["status"] for alert in receiver.alerts]


def eventually(condition, seconds=120):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
