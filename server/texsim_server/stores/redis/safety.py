"""Whether a Redis node has its data, and would keep a write that it has acknowledged."""

import re
from typing import Any

import redis

from texsim.errors import Unavailable
from texsim_server.stores.redis.keys import SHARDS, deployment_key

DURABLE = {
    "maxmemory-policy": "noeviction",
    "appendfsync": "always",
    "no-appendfsync-on-rewrite": "no",
}
NO_LOG = (
    "has `appendonly no`. If it has ever had a log, stop it and start it with `appendonly yes` and "
    "the same `dir`: CONFIG SET would overwrite that log. Only if it never had one, run "
    "`CONFIG SET appendonly yes`, and add that to its configuration"
)
LOST_DATA = (
    "has lost this deployment's data. Stop it, and start it with the `dir` that holds its log and "
    "with `appendonly yes`"
)


def check_settings(connection: redis.Connection) -> dict[str, str]:
    try:
        reply = _ask(connection, "CONFIG", "GET", *DURABLE, "appendonly", "replicaof", "cluster-e*")
    except redis.ResponseError as error:
        raise _fault(connection, f"must be 7.0 or later, and allow CONFIG GET ({error})") from None
    words = [word.decode() for word in reply]
    settings = dict(zip(words[::2], words[1::2], strict=True))
    if settings.get("replicaof") and settings["cluster-enabled"] == "no":
        raise _fault(connection, "is a replica, which may lag: name its primary")
    if settings["appendonly"] != "yes":
        raise _fault(connection, NO_LOG)
    if wrong := [f"`{name} {safe}`" for name, safe in DURABLE.items() if settings[name] != safe]:
        raise _fault(connection, f"could lose acknowledged writes: set {' and '.join(wrong)}")
    return settings


def check_deployment(connection: redis.Connection, deployment: str) -> None:
    for shard in SHARDS:
        connection.send_command("GET", deployment_key(shard))  # type: ignore[no-untyped-call]
    for _ in SHARDS:
        try:
            if connection.read_response() != deployment.encode():
                raise _fault(connection, LOST_DATA)
        except redis.exceptions.AskError:
            continue  # the shard is on another node


class WriteCheck:
    """Runs before each write, since an operator can change a node at any time."""

    def __init__(self) -> None:
        self._with_whole_log: set[tuple[str, ...]] = set()

    def __call__(self, connection: redis.Connection) -> int:
        """Gives the number of Redis replicas that must have a write before it is acknowledged."""
        is_cluster = check_settings(connection)["cluster-enabled"] == "yes"
        sections = "server", "persistence", "replication", "commandstats"
        info = _ask(connection, "INFO", *sections).decode()
        if not self._has_whole_log(info):
            raise _fault(connection, "may be writing its first log: writes resume when that ends")
        replicas = _replicas_to_wait_for(connection) if is_cluster else 0
        if info.count("state=online") < replicas:
            raise Unavailable(lagging_replica(_address(connection)))
        return replicas

    def _has_whole_log(self, info: str) -> bool:
        """After `CONFIG SET appendonly yes`, nothing is durable until a rewrite of the log ends.

        Redis does not say which rewrite that is. One is harmless if this process has had no
        CONFIG SET, or none since it was last seen between rewrites.
        """
        state = tuple(re.findall(r"run_id:\w+|config\|set:calls=\d+", info))
        if not re.search(r"aof_rewrite_(in_progress|scheduled):1", info):
            self._with_whole_log.add(state)
        return state in self._with_whole_log or "config|set" not in info


def _replicas_to_wait_for(connection: redis.Connection) -> int:
    """All, if the cluster may promote any by itself: WAIT counts replicas, and cannot name them."""
    nodes = [line.split() for line in _ask(connection, "CLUSTER", "NODES").decode().splitlines()]
    (own_id,) = (id for id, _, flags, *_ in nodes if "myself" in flags)
    replicas = [flags for _, _, flags, primary, *_ in nodes if primary == own_id]
    return 0 if all("nofailover" in flags for flags in replicas) else len(replicas)


def lagging_replica(address: str) -> str:
    return (
        f"a replica of Redis at {address} is away or behind, and a failover to it would lose this "
        "write: bring it back, or remove it with CLUSTER FORGET"
    )


def _ask(connection: redis.Connection, *command: str) -> Any:
    connection.send_command(*command)  # type: ignore[no-untyped-call]
    return connection.read_response()


def _address(connection: redis.Connection) -> str:
    return getattr(connection, "path", None) or f"{connection.host}:{connection.port}"


def _fault(connection: redis.Connection, fault: str) -> Unavailable:
    return Unavailable(f"Redis at {_address(connection)} {fault}")
