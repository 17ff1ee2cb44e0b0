"""Sending alerts to the address in the server's settings."""

import base64
import json
import logging
import threading
import time
from dataclasses import replace
from functools import partial
from http.client import HTTPException
from urllib.parse import unquote_to_bytes, urlsplit

from texsim_server.collections.collection import Collection
from texsim_server.quality.stored_monitors import (
    MonitorState,
    StoredCheck,
    StoredMonitor,
    monitors_of,
)

TIMEOUT_SECONDS = 5
LONGEST_PAUSE_SECONDS = 300

log = logging.getLogger(__name__)


class Webhook:
    """Sends each monitor's alerts in order. One stays in the store until it has been accepted."""

    def __init__(self, url: str | None, replica: str) -> None:
        self._url = url
        self._replica = replica
        self._sending = threading.Lock()
        self._failures: dict[str, tuple[int, float]] = {}  # by alert: how many, and when to retry

    def deliver(self, collection: Collection, name: str) -> None:
        if not self._url:
            return
        monitors, lease = monitors_of(collection), f"alerts:{collection.scope}:{name}"
        with self._sending:
            while self._next_alert(monitors.find(name)):
                if not collection.store.lease(lease, self._replica, 6 * TIMEOUT_SECONDS):
                    return
                try:
                    # Read again: another replica may have sent it before the lease was free.
                    stored = monitors.get(name)
                    alert = self._next_alert(stored)
                    if alert and self._sent(self._url, collection.name, stored.monitor, alert):
                        monitors.update(name, partial(_without, alert))
                finally:
                    collection.store.lease(lease, self._replica, 0)

    def _next_alert(self, stored: StoredMonitor | None) -> StoredCheck | None:
        if stored is None or not stored.outbox:
            return None
        _, retry_at = self._failures.get(stored.outbox[0].name, (0, 0.0))
        return stored.outbox[0] if retry_at <= time.monotonic() else None

    def _sent(self, url: str, collection: str, monitor: MonitorState, alert: StoredCheck) -> bool:
        failures, _ = self._failures.pop(alert.name, (0, 0.0))
        try:
            _post(url, _payload(collection, monitor, alert))
        except (OSError, HTTPException, ValueError) as error:
            pause = min(2**failures, LONGEST_PAUSE_SECONDS)
            self._failures[alert.name] = (failures + 1, time.monotonic() + pause)
            # The address often holds a secret, and an error's text may hold the address.
            cause = getattr(error, "code", None) or type(getattr(error, "reason", error)).__name__
            log.warning(
                "the webhook did not accept an alert",
                extra={"monitor": monitor.name, "cause": cause, "retry_seconds": pause},
            )
            return False
        return True


def _without(alert: StoredCheck, stored: StoredMonitor) -> StoredMonitor:
    return replace(stored, outbox=tuple(c for c in stored.outbox if c.name != alert.name))


def _payload(collection: str, monitor: MonitorState, alert: StoredCheck) -> dict[str, object]:
    summary = f"texsim monitor {monitor.name} of {collection}: {alert.alert}"
    # Chat services show `text`, and take angle brackets in it for links and mentions.
    text = "\n".join([summary, *alert.problems]).replace("<", "&lt;").replace(">", "&gt;")
    return {
        "id": alert.name,
        "status": alert.alert,
        "time": alert.time.isoformat(),
        "collection": collection,
        "monitor": monitor.name,
        "feature": alert.feature,
        "problems": list(alert.problems),
        "readings": dict(alert.readings),
        "baseline": dict(monitor.baseline),
        "text": text,
    }


def _post(url: str, payload: dict[str, object]) -> None:
    from urllib import request  # slow to import, and seldom needed

    # No redirect handler: it would turn the POST into a GET, and lose the alert.
    opener = request.OpenerDirector()
    for handler in (
        request.ProxyHandler(),
        request.UnknownHandler(),
        request.HTTPHandler(),
        request.HTTPSHandler(),
        request.HTTPDefaultErrorHandler(),
        request.HTTPErrorProcessor(),
    ):
        opener.add_handler(handler)
    parts, headers = urlsplit(url), {"Content-Type": "application/json"}
    if parts.username is not None:  # urllib would take it for part of the host's name
        credentials = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
        headers["Authorization"] = f"Basic {base64.b64encode(credentials).decode()}"
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    post = request.Request(url, json.dumps(payload).encode(), headers)
    opener.open(post, timeout=TIMEOUT_SECONDS).close()
