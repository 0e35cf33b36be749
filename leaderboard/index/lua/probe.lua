#!lua flags=allow-oom
-- ARGV: ZCARD or HLEN, the published version, stamp, oldest version to keep.
-- Checks a shard against the current manifest, and trims it. Only the next version may have been begun.
local version, stamp = tonumber(ARGV[2]), tonumber(ARGV[3])
open_to_read(ARGV[1], version, stamp)
local shard = open(ARGV[1])
if shard.begun > version + 1 then lost('is ahead of the database') end
if trim(shard, tonumber(ARGV[4])) then save(shard) end
return 1
