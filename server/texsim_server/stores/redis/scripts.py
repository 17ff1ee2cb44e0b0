r"""The Lua that makes each change atomic.

One shard of a scope is the Redis keys in `PARTS`. A texture's key is 8 bytes, big-endian.

    rows        hash        key -> JSON [id, digest, byte count, metadata, file]
    ids         sorted set  id \0 key
    labels      sorted set  label \0 value \0 key
    vectors     hash        key identity -> vector
    identities  hash        identity -> how many vectors have it
    loose       sorted set  files that no row names, scored by the time from which they may go
    changes     stream      the id of the entry before, then + or - and a key for each change
    tip         string      the id of the last change

The first line of a script makes Redis refuse it whole, not half way, when memory is full.
"""

from typing import Any

from texsim_server.stores.redis.shards import Routed, place

PARTS = ("rows", "ids", "labels", "vectors", "identities", "loose", "changes", "tip")
REMEMBERED_WRITES = 1000  # by each shard

_WRITES = "#!lua\n"
_EVEN_IF_FULL = "#!lua flags=allow-oom\n"
_READS = "#!lua flags=no-writes\n"


def on_shard(script: str, shard: int, scope: str, *arguments: Any) -> Routed:
    keys = [place(shard, scope, part) for part in PARTS]
    return shard, ("EVAL", script, len(keys), *keys, *arguments)


_SHARD = rf"""
local {", ".join(PARTS)} = unpack(KEYS)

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

_TEXTURES = r"""
local events = {}

local function discard(file)
    if file ~= '' then redis.call('ZADD', loose, 0, file) end
end

local function delete_texture(key)
    local id, _, _, metadata, file = unpack(cjson.decode(redis.call('HGET', rows, key)))
    redis.call('HDEL', rows, key)
    redis.call('ZREM', ids, id .. '\0' .. key)
    for label, value in pairs(metadata) do
        redis.call('ZREM', labels, label .. '\0' .. value .. '\0' .. key)
    end
    for _, identity in ipairs(redis.call('HKEYS', identities)) do delete_vector(key, identity) end
    discard(file)
    events[#events + 1] = '-' .. key
end

-- Logs the changes. Gives the results, and the files that the caller should now remove.
local function finish(results)
    if #events > 0 then
        local before = redis.call('GET', tip) or '0'
        redis.call('SET', tip, redis.call(
            'XADD', changes, 'MAXLEN', ARGV[1], '*', 'before', before, 'keys', table.concat(events)
        ))
    end
    local due = redis.call('ZRANGEBYSCORE', loose, 0, redis.call('TIME')[1], 'LIMIT', 0, 1000)
    for _, file in ipairs(due) do discard(file) end
    return {results, due}
end
"""

# Seconds, then files about to be written.
RESERVE_FILES = f"""{_WRITES}{_SHARD}
local expiry = redis.call('TIME')[1] + ARGV[1]
for i = 2, #ARGV do redis.call('ZADD', loose, expiry, ARGV[i]) end
"""

# Writes to remember, then for each texture: key, row, a count, and so many identities and vectors.
PUT_TEXTURES = rf"""{_WRITES}{_SHARD}{_VECTORS}{_TEXTURES}
local writes, at = {{}}, 2
while at <= #ARGV do
    local row = cjson.decode(ARGV[at + 1])
    if row[5] ~= '' and (redis.call('ZSCORE', loose, row[5]) or '0') == '0' then
        return redis.error_reply('TRYAGAIN the original was given up before its texture came')
    end
    writes[#writes + 1] = {{at, row}}
    at = at + 3 + 2 * ARGV[at + 2]
end

local previous = {{}}
for i, write in ipairs(writes) do
    local at, id, _, _, metadata, file = write[1], unpack(write[2])
    local key, old = ARGV[at], key_of(id)
    previous[i] = old or false
    if old == key then
        discard(file)
    else
        if old then delete_texture(old) end
        redis.call('HSET', rows, key, ARGV[at + 1])
        redis.call('ZADD', ids, 0, id .. '\0' .. key)
        for label, value in pairs(metadata) do
            redis.call('ZADD', labels, 0, label .. '\0' .. value .. '\0' .. key)
        end
        for v = at + 3, at + 1 + 2 * ARGV[at + 2], 2 do put_vector(key, ARGV[v], ARGV[v + 1]) end
        if file ~= '' then redis.call('ZREM', loose, file) end
        events[#events + 1] = '+' .. key
    end
end
return finish(previous)
"""

# Writes to remember, then ids.
DELETE_TEXTURES = rf"""{_EVEN_IF_FULL}{_SHARD}{_VECTORS}{_TEXTURES}
local previous = {{}}
for i = 2, #ARGV do
    local key = not ARGV[i]:find('\0', 1, true) and key_of(ARGV[i])
    previous[i - 1] = key or false
    if key then delete_texture(key) end
end
return finish(previous)
"""

# Ids. Gives key and row, joined, for each that is there.
FIND_ROWS = f"""{_READS}{_SHARD}
local found = {{}}
for _, id in ipairs(ARGV) do
    local key = key_of(id)
    if key then found[#found + 1] = key .. redis.call('HGET', rows, key) end
end
return found
"""

# An identity, then keys and vectors by turns.
PUT_VECTORS = f"""{_WRITES}{_SHARD}{_VECTORS}
for i = 2, #ARGV, 2 do
    if redis.call('HEXISTS', rows, ARGV[i]) == 1 then put_vector(ARGV[i], ARGV[1], ARGV[i + 1]) end
end
"""

# A cursor of HSCAN, then identities. Gives the next cursor.
DELETE_VECTORS = f"""{_EVEN_IF_FULL}{_SHARD}{_VECTORS}
local cursor, found = unpack(redis.call('HSCAN', rows, ARGV[1], 'COUNT', 100))
for i = 1, #found, 2 do
    for j = 2, #ARGV do delete_vector(found[i], ARGV[j]) end
end
return cursor
"""

# On one sorted set: two bounds and a count. Gives the keys end to end, and the last member.
PAGE_OF_KEYS = f"""{_READS}
local members = redis.call('ZRANGEBYLEX', KEYS[1], ARGV[1], ARGV[2], 'LIMIT', 0, ARGV[3])
local last = members[#members] or ''
for i, member in ipairs(members) do members[i] = member:sub(-8) end
return {{table.concat(members), last}}
"""

# On a kind's hash and the set of kinds: kind, name, value. To swap: "if", and any old value.
_PUT_RECORD = """
if ARGV[4] and redis.call('HGET', KEYS[1], ARGV[2]) ~= (ARGV[5] or false) then return 0 end
redis.call('HSET', KEYS[1], ARGV[2], ARGV[3])
redis.call('SADD', KEYS[2], ARGV[1])
return 1
"""
PUT_RECORD = _WRITES + _PUT_RECORD
PUT_MARK = _EVEN_IF_FULL + _PUT_RECORD

DELETE_RECORD = f"""{_EVEN_IF_FULL}
local deleted = redis.call('HDEL', KEYS[1], ARGV[2])
if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('SREM', KEYS[2], ARGV[1]) end
return deleted
"""

ANNOUNCE = f"{_EVEN_IF_FULL}redis.call('SET', KEYS[1], ARGV[1])"

# A holder, and milliseconds.
LEASE = f"""{_EVEN_IF_FULL}
if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1])
return redis.call('PEXPIRE', KEYS[1], ARGV[2])
"""
