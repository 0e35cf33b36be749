#!lua flags=allow-oom
-- ARGV: ZCARD or HLEN, version, number of changes, their checksum, a bucket's size, oldest version to keep.
-- This is the only script that completes a published version. It does so only if the shard took exactly those changes.
local version = tonumber(ARGV[2])
local shard = open(ARGV[1])
if shard.begun ~= version then lost('is not at the version being published') end
if shard.sum ~= tonumber(ARGV[4]) then lost('took other changes than were sent') end
if ARGV[1] == 'ZCARD' and shard.size ~= tonumber(ARGV[5]) then lost('has the wrong size') end
if shard.completed == version then return 0 end
if redis.call('ZLEXCOUNT', UNDO, '[' .. tag(version), '+') ~= tonumber(ARGV[3]) then
  lost('took the wrong number of changes')
end
shard.completed = version
trim(shard, tonumber(ARGV[6]))
save(shard)
return 1
