#!lua flags=no-writes
-- ARGV: version, stamp, low and high (both left out), a fraction, a first version (left out), most versions to visit.
-- Each key that the bucket had at the version is either still live, or among the keys that a later version removed.
-- For each of those sets, gives how many keys it has in the range, the middle one, and the one at that fraction.
-- Also gives the last version visited, or 0 if no later one is left. The first call includes the live set.
local version, reached = tonumber(ARGV[1]), tonumber(ARGV[6])
open_to_read('ZCARD', version, tonumber(ARGV[2]))
local samples = {}

local function sample(set, prefix)
  local size = redis.call('ZLEXCOUNT', set, '(' .. prefix .. ARGV[3], '(' .. prefix .. ARGV[4])
  if size == 0 then return end
  local first = redis.call('ZLEXCOUNT', set, '-', '[' .. prefix .. ARGV[3])
  -- By rank, as an offset in ZRANGEBYLEX would walk over every key that it skips.
  local function key_at(fraction)
    local rank = first + math.floor(size * fraction)
    return string.sub(redis.call('ZRANGE', set, rank, rank)[1], #prefix + 1)
  end
  samples[#samples + 1] = { size, key_at(0.5), key_at(tonumber(ARGV[5])) }
end

if reached == version then sample(LIVE, '') end
for _ = 1, tonumber(ARGV[7]) do
  reached = first_change_after(reached)
  if not reached then return { samples, 0 } end
  sample(UNDO, tag(reached) .. '-')
end
return { samples, reached }
