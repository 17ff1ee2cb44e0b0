r"""The Lua that makes each change atomic.

One shard of a scope is these Redis keys:

    rows        hash        key -> JSON [id, digest, byte count, metadata, file, source, revision]
    ids         sorted set  id \0 key
    vectors     hash        key identity -> vector
    identities  hash        identity -> how many vectors have it
    orphans     sorted set  files that no row names, scored by the time from which they may go
    log         stream      the id of the entry before, and the ids of the textures written
    log_end     string      the id of the last entry

A row that was written in format 1 ends with its file.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from texsim_server.stores.redis.keys import deployment_key, redis_key
from texsim_server.stores.redis.safety import LOST_DATA

PARTS = ("rows", "ids", "vectors", "identities", "orphans", "log", "log_end")

# Setting the name again gives WAIT something to wait for even if the script changes nothing, as
# when it repeats a write that Redis replicas had not received.
_GUARD = f"""
local deployment_key, deployment = table.remove(KEYS), table.remove(ARGV)
if deployment ~= '' then
    if redis.call('GET', deployment_key) ~= deployment then
        return redis.error_reply("ERR it {LOST_DATA}")
    end
    redis.call('SET', deployment_key, deployment)
end
"""


@dataclass(frozen=True)
class Script:
    """Redis refuses it whole, not half way, when memory is full, unless it runs `when_full`."""

    lua: str
    parts: Sequence[str] = PARTS
    when_full: bool = False

    def reading(self, shard: int, scope: str, arguments: Sequence[Any]) -> tuple[Any, ...]:
        keys = [redis_key(shard, scope, part) for part in self.parts]
        return "EVAL", f"#!lua flags=no-writes\n{self.lua}", len(keys), *keys, *arguments

    def writing(
        self, shard: int, scope: str, deployment: str, arguments: Sequence[Any]
    ) -> tuple[Any, ...]:
        keys = [*(redis_key(shard, scope, part) for part in self.parts), deployment_key(shard)]
        header = "#!lua flags=allow-oom" if self.when_full else "#!lua"
        return "EVAL", header + _GUARD + self.lua, len(keys), *keys, *arguments, deployment


_SHARD = f"local {', '.join(PARTS)} = unpack(KEYS)\n"

_KEY_OF = r"""
local function key_of(id)
    local member = redis.call('ZRANGEBYLEX', ids, '[' .. id .. '\0', '(' .. id .. '\1')[1]
    return member and member:sub(-8)
end
"""

_VECTORS = """
local function put_vector(key, identity, vector)
    if redis.call('HSET', vectors, key .. identity, vector) == 1 then
        redis.call('HINCRBY', identities, identity, 1)
    end
end

local function delete_vector(key, identity)
    if redis.call('HDEL', vectors, key .. identity) == 1
        and redis.call('HINCRBY', identities, identity, -1) == 0 then
        redis.call('HDEL', identities, identity)
    end
end
"""

# The log's length, then for each write: an action, the id, the revision expected ('' for none),
# the new key, the new row's JSON before its file, its file, the JSON after, a count, and so many
# identities and vectors. Gives which were applied, and the files that the caller should remove.
WRITE_TEXTURES = Script(rf"""{_SHARD}{_KEY_OF}{_VECTORS}
local function discard(file)
    if file ~= '' then redis.call('ZADD', orphans, 0, file) end
end

local function remove(id, key, heir_of_vectors)
    redis.call('HDEL', rows, key)
    redis.call('ZREM', ids, id .. '\0' .. key)
    for _, identity in ipairs(redis.call('HKEYS', identities)) do
        local vector = heir_of_vectors and redis.call('HGET', vectors, key .. identity)
        if vector then put_vector(heir_of_vectors, identity, vector) end
        delete_vector(key, identity)
    end
end

local written = {{}}

local function write(at)
    local action, id, expected, key, before, file, after, count = unpack(ARGV, at, at + 7)
    local old_key = key_of(id)
    local old = old_key and cjson.decode(redis.call('HGET', rows, old_key))
    local is_discarded = file ~= '' and (redis.call('ZSCORE', orphans, file) or '0') == '0'
    if is_discarded or (old and (old[7] or 0)) ~= tonumber(expected) then
        discard(file)
        return 0
    end
    if action == 'confirm' then return 1 end
    if action == 'update' then
        file = old[5]
        if key ~= old_key then remove(id, old_key, key) end
    elseif old then
        remove(id, old_key)
        discard(old[5])
    end
    if action ~= 'delete' then
        redis.call('HSET', rows, key, before .. ',"' .. file .. '",' .. after)
        redis.call('ZADD', ids, 0, id .. '\0' .. key)
        redis.call('ZREM', orphans, file)
        for v = at + 8, at + 6 + 2 * count, 2 do put_vector(key, ARGV[v], ARGV[v + 1]) end
    end
    written[#written + 1] = id
    return 1
end

local applied, at = {{}}, 2
while at <= #ARGV do
    applied[#applied + 1] = write(at)
    at = at + 8 + 2 * ARGV[at + 7]
end
if #written > 0 then
    local previous = redis.call('GET', log_end) or '0'
    local fields = {{'previous', previous, 'ids', table.concat(written, '\0')}}
    redis.call('SET', log_end, redis.call('XADD', log, 'MAXLEN', ARGV[1], '*', unpack(fields)))
end
local due = redis.call('ZRANGEBYSCORE', orphans, 0, redis.call('TIME')[1], 'LIMIT', 0, 1000)
for _, file in ipairs(due) do discard(file) end
return {{applied, due}}
""")

# Seconds, then files about to be written.
RESERVE_FILES = Script(f"""{_SHARD}
local expiry = redis.call('TIME')[1] + ARGV[1]
for i = 2, #ARGV do redis.call('ZADD', orphans, expiry, ARGV[i]) end
""")

FORGET_FILES = Script("redis.call('ZREM', KEYS[1], unpack(ARGV))", ["orphans"], when_full=True)

# A count, so many identities, then ids. Gives the key, row and vectors of each that exists.
READ_TEXTURES = Script(
    f"""local rows, ids, vectors = unpack(KEYS){_KEY_OF}
local found = {{}}
for i = ARGV[1] + 2, #ARGV do
    local key = key_of(ARGV[i])
    if key then
        local texture = {{key, redis.call('HGET', rows, key)}}
        for j = 2, ARGV[1] + 1 do texture[j + 1] = redis.call('HGET', vectors, key .. ARGV[j]) end
        found[#found + 1] = texture
    end
end
return found
""",
    PARTS[:3],
)

# An identity, then keys and vectors by turns.
PUT_VECTORS = Script(f"""{_SHARD}{_VECTORS}
for i = 2, #ARGV, 2 do
    if redis.call('HEXISTS', rows, ARGV[i]) == 1 then put_vector(ARGV[i], ARGV[1], ARGV[i + 1]) end
end
""")

# A cursor of HSCAN, then identities. Gives the next cursor.
DELETE_VECTORS = Script(
    f"""{_SHARD}{_VECTORS}
local cursor, found = unpack(redis.call('HSCAN', rows, ARGV[1], 'COUNT', 100))
for i = 1, #found, 2 do
    for j = 2, #ARGV do delete_vector(found[i], ARGV[j]) end
end
return cursor
""",
    when_full=True,
)

DELETE_KEYS = Script("redis.call('UNLINK', unpack(KEYS))", when_full=True)
