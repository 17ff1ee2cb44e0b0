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


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


Keys = Annotated[list[SecretStr], NoDecode, BeforeValidator(_split)]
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
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None

    webhook: str | None = Field(default=None, repr=False)

    @model_validator(mode="after")
    def _refuse_what_is_unsafe(self) -> Self:
        keys = self.write_keys + self.read_keys
        if any(len(key) < MIN_KEY_LENGTH for key in keys):
            raise ValueError(f"an API key must have at least {MIN_KEY_LENGTH} characters")
        if not all(key.get_secret_value().isascii() for key in keys):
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
