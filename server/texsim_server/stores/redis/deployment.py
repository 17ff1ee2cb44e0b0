"""Joining a deployment: founding it, upgrading it from format 1, or finding that it has vanished.

`FORMAT_KEY` holds the format, the deployment's name and, until it is ready, "new" or "upgrading".
Every step up to then is atomic and can be repeated, so any number of servers may take them at
once, and the next start carries on after a kill.
"""

import json

from texsim.errors import FailedPrecondition, Unavailable
from texsim_server.stores.protocol import SERVER
from texsim_server.stores.redis.keys import HASH_TAGS, SHARDS, deployment_key, home_shard, redis_key
from texsim_server.stores.redis.originals import ImageFiles, new_name
from texsim_server.stores.redis.safety import LOST_DATA
from texsim_server.stores.redis.scripts import Script
from texsim_server.stores.redis.shards import Shards

FORMAT_VERSION = 2


def _format_1_key(shard: int, scope: str, part: str) -> str:
    return f"texsim:{{{HASH_TAGS[shard]}}}:{scope}:{part}"


FORMAT_KEY = _format_1_key(0, SERVER, "format")

# A key, the value that it must have ('' for none), and its next value.
SWAP = Script(
    "if (redis.call('GET', ARGV[1]) or '') == ARGV[2] then redis.call('SET', ARGV[1], ARGV[3]) end",
    parts=[],
    when_full=True,
)

# The old and the new prefix of a shard's keys. A server of format 1 that is still running finds
# text where it expects its data, so that its calls fail before they change anything.
UPGRADE = Script(
    """
local old, new = unpack(ARGV)
if redis.call('TYPE', old .. 'ids').ok == 'string' then return end
local function move(from, to)
    if redis.call('EXISTS', old .. from) == 1 then redis.call('RENAME', old .. from, new .. to) end
end
local blocked = {'rows', 'ids', 'kinds', 'records:collection'}
for _, kind in ipairs(redis.call('SMEMBERS', old .. 'kinds')) do
    move('records:' .. kind, 'records:' .. kind)
    blocked[#blocked + 1] = 'records:' .. kind
end
for _, part in ipairs({'rows', 'ids', 'vectors', 'identities', 'kinds'}) do move(part, part) end
move('loose', 'orphans')
redis.call('UNLINK', old .. 'labels', old .. 'changes', old .. 'tip', old .. 'head')
for _, part in ipairs(blocked) do redis.call('SET', old .. part, 'moved to format 2') end
""",
    parts=[],
    when_full=True,
)


def join(shards: Shards, originals: ImageFiles) -> str:
    """Gives the deployment's name once it is in today's format."""
    while True:
        markers = originals.markers()  # read first: a deployment is in Redis before it has one
        found = (shards.read_one(0, "GET", FORMAT_KEY) or b"").decode()
        match found.split():
            case [] if markers:
                raise Unavailable(
                    f"--originals has the file {markers[0]}, so either the Redis URL is wrong, or "
                    f"Redis {LOST_DATA}. For a new deployment, give --originals an empty location"
                )
            case []:
                following = f"2 {new_name()} new"
            case ["1", name]:
                originals.check_marker(name)
                following = f"2 {name} upgrading"
            case ["2", name, "new" | "upgrading" as stage]:
                if stage == "new":
                    originals.mark(name)
                else:
                    _upgrade(shards)
                names = {s: (deployment_key(s), "", name) for s in SHARDS}
                shards.write(SWAP, SERVER, names)
                following = f"2 {name}"
            case ["2", name]:
                originals.check_marker(name)
                return name
            case [version, *_]:
                raise FailedPrecondition(
                    f"this Redis has format {version}, from a newer texsim; this one reads format "
                    f"{FORMAT_VERSION}: upgrade texsim"
                )
        shards.write_one(SWAP, SERVER, 0, FORMAT_KEY, found, following)


def _upgrade(shards: Shards) -> None:
    """The list of collections moves first, so that no old server can add to it."""
    home = home_shard(SERVER)
    _upgrade_scope(shards, SERVER, range(home, home + 1))
    configs = shards.read_one(home, "HVALS", redis_key(home, SERVER, "records:collection"))
    deleted = shards.read_one(home, "HKEYS", redis_key(home, SERVER, "records:abandoned"))
    listed = [json.loads(config)["scope"] for config in configs]
    for scope in [*listed, *map(bytes.decode, deleted)]:
        _upgrade_scope(shards, scope, SHARDS)


def _upgrade_scope(shards: Shards, scope: str, chosen: range) -> None:
    prefixes = {s: (_format_1_key(s, scope, ""), redis_key(s, scope, "")) for s in chosen}
    shards.write(UPGRADE, scope, prefixes)
