#!lua flags=no-writes
-- ARGV: version, stamp, players... Gives each player's directory value at that version, or nil.
local version = tonumber(ARGV[1])
local ahead = open_to_read('HLEN', version, tonumber(ARGV[2]))
local values = redis.call('HMGET', LIVE, unpack(ARGV, 3))
if ahead then
  for i = 1, #values do values[i] = value_at(version, ARGV[i + 2], values[i]) end
end
return values
