#!lua
-- ARGV: ZCARD or HLEN, version, size. Marks a filled shard as holding that version and no earlier one.
local version = tonumber(ARGV[2])
local shard = open(ARGV[1])
if shard.size ~= tonumber(ARGV[3]) or shard.begun > version then lost('was not filled completely') end
shard.begun, shard.completed, shard.oldest = version, version, version
save(shard)
return 1
