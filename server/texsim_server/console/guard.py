"""Keeps other sites' pages from reading or changing anything through the user's browser."""

from collections.abc import Sequence

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from texsim.errors import PermissionDenied
from texsim_server.console.calls import CallRoute
from texsim_server.console.responses import error_response
from texsim_server.serving.addresses import is_loopback

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "private, no-cache",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_CALLER_HEADERS = "x-forwarded-for", "x-real-ip"  # in which a proxy names its caller


class Guard:
    def __init__(
        self, app: ASGIApp, routes: Sequence[CallRoute], is_open: bool, origins: Sequence[str]
    ) -> None:
        self._app = app
        self._shared_app = CORSMiddleware(
            app, origins, allow_methods=["*"], allow_headers=["Authorization"]
        )
        self._search_routes = [route for route in routes if route.call.for_search_keys]
        self._participant_routes = [route for route in routes if route.call.for_participants]
        self._is_open = is_open
        self._origins = origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        is_shared = self._is_shared(scope, headers)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                sent = MutableHeaders(scope=message)
                if is_shared:
                    sent["Cross-Origin-Resource-Policy"] = "cross-origin"
                for name, value in HEADERS.items():
                    sent.setdefault(name, value)
            await send(message)

        app = self._shared_app if is_shared else self._app
        if objection := self._objection(scope, headers, is_shared):
            app = error_response(PermissionDenied(objection))
        await app(scope, receive, send_with_headers)

    def _is_shared(self, scope: Scope, headers: Headers) -> bool:
        """Whether an allowed site is calling the API. With no keys, it may only search."""
        # An <img> sends no Origin.
        origin = headers.get("origin") or _origin_in(headers.get("referer", ""))
        if origin not in self._origins or not scope["path"].startswith("/api/"):
            return False
        is_preflight = scope["method"] == "OPTIONS"
        return is_preflight or not self._is_open or _is_among(scope, self._search_routes)

    def _objection(self, scope: Scope, headers: Headers, is_shared: bool) -> str | None:
        # A page that points its own name at this machine has no key, so with keys any name is safe.
        if self._is_open and not _is_local(scope, headers) and not _is_page(scope):
            if not _is_among(scope, self._participant_routes):
                return (
                    "without API keys this server answers only to localhost: "
                    "set TEXSIM_WRITE_KEYS to reach it by another name, or through a proxy"
                )
            # Through this proxy, a program could pass for a local one. It must not seem to work.
            if not _callers(headers):
                return (
                    "this server is not safely set up for participants: "
                    "set TEXSIM_WRITE_KEYS, or have its proxy set X-Forwarded-For"
                )
        is_link = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
        if _is_foreign(headers) and not (is_shared or (is_link and scope["method"] == "GET")):
            return (
                "requests from other sites' pages are refused: see TEXSIM_ALLOW_ORIGINS. "
                "A proxy must pass on the Host header, or set X-Forwarded-Host"
            )
        return None


def _is_page(scope: Scope) -> bool:
    return bool(scope["path"] == "/" or scope["path"].startswith("/static/"))


def _is_among(scope: Scope, routes: Sequence[CallRoute]) -> bool:
    return any(route.matches(scope)[0] is Match.FULL for route in routes)


def _callers(headers: Headers) -> list[str]:
    return [caller for name in _CALLER_HEADERS for caller in headers.getlist(name)]


def _is_local(scope: Scope, headers: Headers) -> bool:
    """A proxy on this machine may say that it was called by another name, or from elsewhere."""
    is_bare_nginx = scope["http_version"] == "1.0" and headers.get("connection") == "close"
    if (is_bare_nginx or "via" in headers or "forwarded" in headers) and not _callers(headers):
        return False
    forwarded = headers.getlist("x-forwarded-host") + _callers(headers)
    if headers.get("sec-fetch-site") == "same-origin":  # if the proxy does not, the browser does
        forwarded += [_origin_in(url).partition("://")[2] for url in headers.getlist("referer")]
    hosts = ",".join([headers.get("host", ""), *forwarded]).split(",")
    return all(_names_this_machine(host.strip()) for host in hosts)


def _origin_in(url: str) -> str:
    return "/".join(url.split("/")[:3])


def _names_this_machine(host: str) -> bool:
    name, _, port = host.rpartition(":")
    return is_loopback(host) or (port.isdecimal() and is_loopback(name))


def _is_foreign(headers: Headers) -> bool:
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Browsers leave that header out over plain HTTP. No page can set these two on another site.
    own = headers.get("host"), headers.get("x-forwarded-host")
    return "origin" in headers and headers["origin"].partition("://")[2] not in own
