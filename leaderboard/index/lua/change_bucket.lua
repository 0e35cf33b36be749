#!lua
-- ARGV: version, stamp, checksum of this chunk, number of keys to remove, those keys..., keys to add...
local version = tonumber(ARGV[1])
local shard = open_to_change('ZCARD', version, tonumber(ARGV[2]))
if not shard then return 0 end
local last_removed = 4 + tonumber(ARGV[4])
local removal, addition = tag(version) .. '-', tag(version) .. '+'
local undo, added, u, a = {}, {}, 0, 0
for i = 5, #ARGV do
  undo[u + 1], undo[u + 2], u = '0', (i <= last_removed and removal or addition) .. ARGV[i], u + 2
  if i > last_removed then added[a + 1], added[a + 2], a = '0', ARGV[i], a + 2 end
end
record(shard, undo, tonumber(ARGV[3]))
if last_removed > 4 then shard.size = shard.size - redis.call('ZREM', LIVE, unpack(ARGV, 5, last_removed)) end
if a > 0 then shard.size = shard.size + redis.call('ZADD', LIVE, unpack(added)) end
save(shard)
return 1
