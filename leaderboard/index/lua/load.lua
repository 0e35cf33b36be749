#!lua
-- ARGV: ZCARD and keys..., or HLEN and player, value, player, value... Fills a shard that no manifest names yet.
local shard = open(ARGV[1])
if shard.completed > 0 then lost('is already in use') end
if ARGV[1] == 'HLEN' then
  shard.size = shard.size + redis.call('HSET', LIVE, unpack(ARGV, 2))
else
  local members = {}
  for i = 2, #ARGV do members[2 * i - 3], members[2 * i - 2] = '0', ARGV[i] end
  shard.size = shard.size + redis.call('ZADD', LIVE, unpack(members))
end
save(shard)
return 1
