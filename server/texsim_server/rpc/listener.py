"""The gRPC port, with health and reflection."""

import ssl
from concurrent.futures import ThreadPoolExecutor

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from texsim import wire
from texsim.errors import FailedPrecondition
from texsim_server.api.gateway import Gateway
from texsim_server.rpc.handlers import KeyCheck, add_handlers
from texsim_server.serving.addresses import split_address
from texsim_server.settings import Settings

DRAIN_SECONDS = 20
REFUSING_THREADS = 4
KEEPALIVE_SECONDS = 20
_OPTIONS = [
    *wire.CHANNEL_OPTIONS,
    ("grpc.so_reuseport", 0),  # else a second server on the port would silently take half the calls
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
    # Else gRPC widens its windows, and buffers large requests that have not been admitted.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 2 * 2**20),
    ("grpc.http2.max_frame_size", 2**20),
]


def _keepalive() -> list[tuple[str, int]]:
    """Pings find a client that vanished without closing its connection, and so end its calls."""
    milliseconds = int(1000 * KEEPALIVE_SECONDS)
    return [
        ("grpc.keepalive_time_ms", milliseconds),
        ("grpc.keepalive_timeout_ms", milliseconds),
        ("grpc.http2.ping_timeout_ms", milliseconds),
        ("grpc.http2.max_pings_without_data", 0),
    ]


class Listener:
    def __init__(self, gateway: Gateway) -> None:
        settings, access = gateway.service.settings, gateway.service.access
        self._admission = gateway.service.admission
        # The API has threads of its own, a few more than it admits calls. So a call past the limit
        # is refused at once, and health answers however busy the API is.
        self._threads = ThreadPoolExecutor(settings.max_calls + REFUSING_THREADS, "call")
        self._server = grpc.server(
            ThreadPoolExecutor(32, "health"),
            interceptors=None if access.is_open else [KeyCheck(access)],
            options=[*_OPTIONS, *_keepalive()],
        )
        self._services = add_handlers(self._server, gateway, self._threads)
        self._health = health.HealthServicer()
        self.set_healthy(False)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        names = [*self._services, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, self._server)
        self.address = f"{split_address(settings.listen)[0]}:{self._bind(settings)}"
        self._server.start()

    def _bind(self, settings: Settings) -> int:
        try:
            if not (settings.tls_cert and settings.tls_key):
                return self._server.add_insecure_port(settings.listen)
            authority = settings.tls_client_ca
            if authority:  # gRPC takes a file that has no certificate in it
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_verify_locations(authority)
            credentials = grpc.ssl_server_credentials(
                [(settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())],
                root_certificates=authority.read_bytes() if authority else None,
                require_client_auth=authority is not None,
            )
            return self._server.add_secure_port(settings.listen, credentials)
        except ssl.SSLError as error:
            raise FailedPrecondition(f"{authority} has no TLS certificate in PEM form") from error
        except RuntimeError as error:
            tls = ", or are the TLS files wrong" if settings.tls_cert else ""
            raise FailedPrecondition(
                f"cannot listen on {settings.listen}: is the port in use{tls}?"
            ) from error

    def set_healthy(self, healthy: bool) -> None:
        states = health_pb2.HealthCheckResponse
        for service in ("", *self._services):
            self._health.set(service, states.SERVING if healthy else states.NOT_SERVING)

    def close(self) -> None:
        """Take no new calls, and let those under way finish."""
        self._health.enter_graceful_shutdown()
        self._admission.is_draining = True
        self._server.stop(DRAIN_SECONDS).wait()
        self._threads.shutdown()
