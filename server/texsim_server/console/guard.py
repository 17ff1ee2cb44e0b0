"""Keeps other sites' pages from reading or changing anything through the user's browser."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from texsim.errors import PermissionDenied
from texsim_server.console.errors import error_response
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


class Guard:
    def __init__(self, app: ASGIApp, is_open: bool) -> None:
        self._app = app
        self._is_open = is_open

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        objection = self._objection(scope)
        app = error_response(PermissionDenied(objection)) if objection else self._app
        await app(scope, receive, send_with_headers)

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # A page that points its own name at this machine has no key, so with keys any name is safe.
        if self._is_open and not _names_this_machine(host):
            return (
                "without API keys this server answers only to localhost: "
                "set TEXSIM_WRITE_KEYS to reach it by another name"
            )
        is_link = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
        if _is_foreign(headers) and not (is_link and scope["method"] == "GET"):
            return (
                "requests from other sites' pages are refused. "
                "A proxy must pass on the Host header, or set X-Forwarded-Host"
            )
        return None


def _names_this_machine(host: str) -> bool:
    name, _, port = host.rpartition(":")
    return is_loopback(name if port.isdecimal() else host)


def _is_foreign(headers: Headers) -> bool:
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Browsers leave that header out over plain HTTP. No page can set these two on another site.
    own = headers.get("host"), headers.get("x-forwarded-host")
    return "origin" in headers and headers["origin"].partition("://")[2] not in own
