"""The HTTP port."""

import socket
import ssl
import threading

import uvicorn

from texsim.errors import FailedPrecondition
from texsim_server.api.gateway import Gateway
from texsim_server.console.app import create_app
from texsim_server.rpc.listener import DRAIN_SECONDS
from texsim_server.serving.addresses import split_address


class Console:
    """Serves on `settings.http`, in a thread of its own, from the moment it is made."""

    def __init__(self, gateway: Gateway) -> None:
        settings = gateway.service.settings
        host, port = split_address(settings.http or "")
        config = uvicorn.Config(
            create_app(gateway),
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            ssl_ca_certs=str(settings.tls_client_ca) if settings.tls_client_ca else None,
            ssl_cert_reqs=ssl.CERT_REQUIRED if settings.tls_client_ca else ssl.CERT_NONE,
            timeout_graceful_shutdown=DRAIN_SECONDS,
            ws="none",
            proxy_headers=False,
            log_config=None,
            access_log=False,
            server_header=False,
        )
        config.load()  # here, so that a wrong TLS file stops the start
        listening = _bind(host, port)
        self.url = f"{'https' if config.ssl else 'http'}://{host}:{listening.getsockname()[1]}"
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([listening],), name="console", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        """Take no new calls, and let those under way finish."""
        self._server.should_exit = True
        self._thread.join()


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server(
            (host.strip("[]"), port), family=family, dualstack_ipv6=host == "[::]"
        )
    except OSError as error:
        raise FailedPrecondition(
            f"cannot serve the console on {host}:{port}: is the port in use? "
            "Choose another with --http HOST:PORT"
        ) from error
    # Connections inherit this. Without it each answer waits 40 ms for an acknowledgement.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
