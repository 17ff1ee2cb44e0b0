"""Who may make which call."""

import hashlib
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

from texsim.errors import PermissionDenied, ResourceExhausted, Unauthenticated
from texsim.wire import Method
from texsim_server.settings import Settings

TOKEN_PREFIX = "texsim-link."  # starts a participant's token
BURST_SECONDS = 5
THUMBNAILS_A_SEARCH = 50


class RateLimit:
    """A token bucket."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._tokens = self._capacity = max(per_second * BURST_SECONDS, 1)
        self._filled = time.monotonic()
        self._lock = threading.Lock()

    def spend(self) -> None:
        with self._lock:
            now = time.monotonic()
            earned = (now - self._filled) * self._per_second
            self._tokens, self._filled = min(self._tokens + earned, self._capacity), now
            if self._tokens < 1:
                raise ResourceExhausted("this key is over its rate limit: try again shortly")
            self._tokens -= 1


@dataclass(frozen=True)
class SearchKey:
    collections: Sequence[str]  # none means all
    searches: RateLimit
    thumbnails: RateLimit

    def check_collection(self, name: str) -> None:
        if self.collections and name not in self.collections:
            raise PermissionDenied("this API key is not for that collection")


class Access:
    """With no keys everyone may do everything, which `Settings` allows on loopback only.

    Keys are looked up by digest, so the time that takes tells nothing about them.
    """

    def __init__(self, settings: Settings) -> None:
        self._writers = {_digest(key.get_secret_value()) for key in settings.write_keys}
        self._readers = {_digest(key.get_secret_value()) for key in settings.read_keys}
        rate = settings.search_rate
        self._searchers = {
            _digest(key): SearchKey(names, RateLimit(rate), RateLimit(rate * THUMBNAILS_A_SEARCH))
            for key, names in settings.search_scopes().items()
        }
        self.is_open = not (self._writers or self._readers or self._searchers)

    def check(self, key: str, *, writes: bool) -> None:
        """Raises unless this is a write key, or a read key and that is enough."""
        if self.is_open:
            if key.startswith(TOKEN_PREFIX):
                raise PermissionDenied("a participant's link can only answer its experiment")
            return
        offered = _digest(key)
        if offered in self._searchers:
            raise PermissionDenied("this API key may only search and fetch thumbnails")
        if offered not in self._writers and offered not in self._readers:
            raise Unauthenticated("this server needs a valid API key (TEXSIM_API_KEY)")
        if writes and offered not in self._writers:
            raise PermissionDenied("this API key is read-only")

    def search_key(self, key: str) -> SearchKey | None:
        return self._searchers.get(_digest(key)) if self._searchers else None

    def authorize(self, key: str, method: Method) -> SearchKey | None:
        """Raises unless the key allows the call. A search key pays for it, and is returned."""
        if method.for_search_keys and (found := self.search_key(key)):
            (found.thumbnails if method.name == "GetThumbnail" else found.searches).spend()
            return found
        self.check(key, writes=not method.read_only)
        return None


def bearer_key(authorization: str) -> str:
    """The KEY of the header "Bearer KEY"."""
    scheme, _, key = authorization.partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
