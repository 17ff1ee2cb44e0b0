"""Who may make which call."""

import hashlib
import hmac
from collections.abc import Sequence

from pydantic import SecretStr

from texsim.errors import PermissionDenied, Unauthenticated


class Access:
    """With no keys everyone may do everything, which `Settings` allows on loopback only."""

    def __init__(self, write_keys: Sequence[SecretStr], read_keys: Sequence[SecretStr]) -> None:
        self._writers = [_digest(key.get_secret_value()) for key in write_keys]
        self._readers = [_digest(key.get_secret_value()) for key in read_keys]
        self.is_open = not (write_keys or read_keys)

    def check(self, authorization: str, *, writes: bool) -> None:
        """Raises unless this Authorization header, "Bearer KEY", allows the call."""
        if self.is_open:
            return
        scheme, _, key = authorization.partition(" ")
        offered = _digest(key.strip() if scheme.lower() == "bearer" else "")
        is_writer, is_reader = _is_among(offered, self._writers), _is_among(offered, self._readers)
        if not (is_writer or is_reader):
            raise Unauthenticated("this server needs a valid API key (TEXSIM_API_KEY)")
        if writes and not is_writer:
            raise PermissionDenied("this API key is read-only")


def _digest(key: str) -> bytes:
    # Digests all have one length, so a comparison does not reveal a key's.
    return hashlib.sha256(key.encode(errors="replace")).digest()


def _is_among(offered: bytes, digests: Sequence[bytes]) -> bool:
    return sum(hmac.compare_digest(offered, digest) for digest in digests) > 0
