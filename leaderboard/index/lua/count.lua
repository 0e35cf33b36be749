#!lua flags=no-writes
-- ARGV: version, stamp, keys... Undoes one version at most, and leaves the others to the caller.
-- Gives how many of the bucket's keys sort before each key, the version that this is true of,
-- and how many changes lie between the version asked for and that one.
local version = tonumber(ARGV[1])
local later, shard = open_to_read('ZCARD', version, tonumber(ARGV[2]))
local reached, changes = first_stop(shard, version, later)
local newest = later and reached < shard.begun and tag(shard.begun)
local counts = {}
for i = 3, #ARGV do
  counts[i - 2] = redis.call('ZLEXCOUNT', LIVE, '-', '(' .. ARGV[i]) - (newest and gain_before(newest, ARGV[i]) or 0)
end
return { counts, reached, changes }
