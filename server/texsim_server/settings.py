"""A server's configuration. Each setting also comes from a TEXSIM_* variable."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Self

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from texsim.wire import DEFAULT_ADDRESS
from texsim_server.serving.addresses import is_loopback, split_address

MIN_KEY_LENGTH = 16


def _split(keys: Any) -> Any:
    return keys.replace(",", " ").split() if isinstance(keys, str) else keys


def _origin(site: str) -> str:
    """As a browser sends it."""
    origin = site.lower().removesuffix("/")
    if not re.fullmatch(r"https?://[a-z0-9.\-\[\]:]+", origin):
        raise ValueError(f"{site!r} is not an origin, such as https://shop.example")
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


Keys = Annotated[list[SecretStr], NoDecode, BeforeValidator(_split)]
Origins = Annotated[
    list[Annotated[str, AfterValidator(_origin)]], NoDecode, BeforeValidator(_split)
]
Folder = Annotated[Path, AfterValidator(Path.expanduser)]  # a shell leaves the ~ of --data=~/x


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TEXSIM_", env_ignore_empty=True, hide_input_in_errors=True
    )

    data: Folder = platformdirs.user_data_path("texsim", appauthor=False)
    redis: str | None = Field(default=None, repr=False)
    originals: str | None = Field(default=None, repr=False)
    dask: str | None = None

    listen: str = DEFAULT_ADDRESS
    http: str | None = None
    workers: int = Field(default_factory=_cores, ge=1)
    max_calls: int = Field(default=64, ge=1)
    max_request_mib: int = Field(default=2048, ge=1)

    write_keys: Keys = []
    read_keys: Keys = []
    search_keys: Keys = []  # each KEY, or KEY:COLLECTION:COLLECTION...
    search_rate: float = Field(default=10, gt=0, allow_inf_nan=False)
    allow_origins: Origins = []
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None

    webhook: str | None = Field(default=None, repr=False)

    def search_scopes(self) -> dict[str, list[str]]:
        """Each search key, and the collections that it is confined to."""
        scopes: dict[str, list[str]] = {}
        for entry in self.search_keys:
            key, *collections = entry.get_secret_value().split(":")
            if key in scopes or not all(collections):
                raise ValueError("give each search key once, as KEY or KEY:COLLECTION:COLLECTION")
            scopes[key] = collections
        return scopes

    @model_validator(mode="after")
    def _refuse_what_is_unsafe(self) -> Self:
        keys = [key.get_secret_value() for key in self.write_keys + self.read_keys]
        if self.search_scopes().keys() & keys:
            raise ValueError("a search key is public, so it cannot also be a read or write key")
        keys += self.search_scopes()
        if any(len(key) < MIN_KEY_LENGTH for key in keys):
            raise ValueError(f"an API key must have at least {MIN_KEY_LENGTH} characters")
        if not all(key.isascii() for key in keys):
            raise ValueError("an API key must be ASCII, as it travels in a header")
        for address in filter(None, (self.listen, self.http)):
            host, _ = split_address(address)
            if not keys and not is_loopback(host):
                raise ValueError(
                    f"refusing to listen on {address} without API keys: "
                    "set TEXSIM_WRITE_KEYS, or listen on 127.0.0.1"
                )
        if bool(self.tls_cert) != bool(self.tls_key) or (self.tls_client_ca and not self.tls_cert):
            raise ValueError("TLS needs both a certificate (--tls-cert) and its key (--tls-key)")
        if self.webhook and not re.fullmatch(r"https?://[^/\s]\S*", self.webhook, re.IGNORECASE):
            raise ValueError("the webhook must be an http:// or https:// URL")
        if bool(self.redis) != bool(self.originals):
            raise ValueError("--redis and --originals go together")
        return self
