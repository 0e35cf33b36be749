#!lua
-- ARGV: version, stamp, checksum of this chunk, n players..., n old standings..., n new standings...
-- An empty standing is a player who is not on the board. Their field stays, to lead back to earlier versions.
local version = tonumber(ARGV[1])
local shard = open_to_change('HLEN', version, tonumber(ARGV[2]))
if not shard then return 0 end
local n, t, sub = (#ARGV - 3) / 3, tag(version), string.sub
local values = redis.call('HMGET', LIVE, unpack(ARGV, 4, 3 + n))
local undo, fields = {}, {}
for i = 1, n do
  local player, value, new = ARGV[3 + i], values[i] or '', t .. ARGV[3 + 2 * n + i]
  if value == new then value = value_at(version - 1, player, value) or '' end
  if sub(value, 5) ~= ARGV[3 + n + i] then lost('disagrees with the ledger about a standing') end
  undo[2 * i - 1], undo[2 * i] = '0', t .. player .. '\0' .. value
  fields[2 * i - 1], fields[2 * i] = player, new
end
record(shard, undo, tonumber(ARGV[3]))
shard.size = shard.size + redis.call('HSET', LIVE, unpack(fields))
save(shard)
return 1
