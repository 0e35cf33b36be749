#!lua flags=no-writes
-- ARGV: version, stamp, players... Undoes one version at most, and leaves the others to the caller.
-- Gives each player's directory value or nil, the version that this is true of,
-- and how many changes lie between the version asked for and that one.
local version = tonumber(ARGV[1])
local later, shard = open_to_read('HLEN', version, tonumber(ARGV[2]))
local reached, changes = first_stop(shard, version, later)
local values = redis.call('HMGET', LIVE, unpack(ARGV, 3))
if later and reached < shard.begun then
  for i = 1, #values do values[i] = value_at(reached, ARGV[i + 2], values[i]) end
end
return { values, reached, changes }
