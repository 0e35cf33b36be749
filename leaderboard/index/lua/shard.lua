-- These functions are put in front of every script that works on a shard.
-- KEYS: markers (a hash), content (a bucket's sorted set or a directory's hash), undo (a sorted set).
-- An undo member begins with its version in four bytes. In a bucket, + or - and the key follow;
-- in a directory, the player, a zero byte and the value that was replaced.
local MARK, LIVE, UNDO = KEYS[1], KEYS[2], KEYS[3]

local function lost(why)
  error(redis.error_reply('LOST ' .. MARK .. ' ' .. why))
end

local function tag(version)
  return struct.pack('>I4', version)
end

local function version_of(text)
  return (struct.unpack('>I4', text))
end

-- A missing key looks like an empty one, so the markers say how large each must be. `measure` is ZCARD or HLEN.
local function open(measure)
  local m = redis.call('HMGET', MARK, 'begun', 'completed', 'oldest', 'size', 'undo', 'sum')
  local shard = {
    begun = tonumber(m[1]) or 0, completed = tonumber(m[2]) or 0, oldest = tonumber(m[3]) or 0,
    size = tonumber(m[4]) or 0, undo = tonumber(m[5]) or 0, sum = tonumber(m[6]) or 0,
  }
  if redis.call(measure, LIVE) ~= shard.size or redis.call('ZCARD', UNDO) ~= shard.undo then
    lost('differs in size from its markers')
  end
  return shard
end

local function save(shard)
  redis.call('HSET', MARK, 'begun', shard.begun, 'completed', shard.completed, 'oldest', shard.oldest,
    'size', shard.size, 'undo', shard.undo, 'sum', shard.sum)
end

local function first_change_after(version)
  local found = redis.call('ZRANGEBYLEX', UNDO, '[' .. tag(version + 1), '+', 'LIMIT', 0, 1)[1]
  return found and version_of(found)
end

-- Proves that the shard can answer for `version`, whose manifest says that it last changed at `stamp`.
-- Gives the first later version that has to be undone, if there is one, and the markers.
local function open_to_read(measure, version, stamp)
  local shard = open(measure)
  if shard.completed < stamp then lost('has gone back in time') end
  if shard.oldest > version then lost('no longer keeps this version') end
  if shard.begun == stamp then return nil, shard end
  local later = first_change_after(stamp)
  if not later or later <= version then lost('holds changes that the manifest does not know') end
  return later, shard
end

-- The version that a read reaches in its first call, and the number of changes that are then left to undo.
-- Those are all of complete versions, so they stay as they are until the next call.
local function first_stop(shard, version, later)
  if not later or later == shard.begun then return version, 0 end
  return shard.completed, redis.call('ZLEXCOUNT', UNDO, '[' .. tag(later), '(' .. tag(shard.completed + 1))
end

-- How many keys a bucket gained before `key` in the version with the tag `t`.
local function gain_before(t, key)
  return redis.call('ZLEXCOUNT', UNDO, '[' .. t .. '+', '(' .. t .. '+' .. key)
    - redis.call('ZLEXCOUNT', UNDO, '[' .. t .. '-', '(' .. t .. '-' .. key)
end

local function tags_from(version)
  local tags = {}
  while version do
    tags[#tags + 1] = tag(version)
    version = first_change_after(version)
  end
  return tags
end

-- A directory value begins with the version that wrote it, which leads back through the undo set.
-- With `steps`, it stops after undoing that many changes.
local function value_at(version, player, value, steps)
  steps = steps or math.huge
  while steps > 0 and value and version_of(value) > version do
    steps = steps - 1
    local prefix = string.sub(value, 1, 4) .. player
    local undo = redis.call('ZRANGEBYLEX', UNDO, '[' .. prefix .. '\0', '(' .. prefix .. '\1', 'LIMIT', 0, 1)[1]
    if not undo then lost('cannot undo a change') end
    value = #undo > #prefix + 1 and string.sub(undo, #prefix + 2)
  end
  return value
end

-- Gives the markers, or nil if the version is already complete here, as it is for a publisher that wakes up late.
local function open_to_change(measure, version, stamp)
  local shard = open(measure)
  if shard.completed >= version then return nil end
  if shard.completed ~= stamp or (shard.begun ~= stamp and shard.begun ~= version) then
    lost('is not at the previous version')
  end
  if shard.begun ~= version then shard.begun, shard.sum = version, 0 end
  return shard
end

-- `undo` is ZADD's arguments. A chunk counts towards the checksum once: when all of it is new.
local function record(shard, undo, checksum)
  local new = redis.call('ZADD', UNDO, unpack(undo))
  shard.undo = shard.undo + new
  if new * 2 == #undo then shard.sum = (shard.sum + checksum) % 2 ^ 40 end
end

-- Forget how to reach the versions before `oldest`, but never the completed one.
local function trim(shard, oldest)
  oldest = math.min(oldest, shard.completed)
  if shard.undo == 0 or oldest <= shard.oldest then return false end
  local dropped = redis.call('ZREMRANGEBYLEX', UNDO, '-', '(' .. tag(oldest + 1))
  if dropped == 0 then return false end
  shard.undo, shard.oldest = shard.undo - dropped, oldest
  return true
end

