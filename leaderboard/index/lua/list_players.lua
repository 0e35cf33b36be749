#!lua flags=no-writes
-- ARGV: version, stamp, cursor. Gives HSCAN's next cursor and its players and values.
-- A value may be newer than the version, and step_back.lua then undoes it.
open_to_read('HLEN', tonumber(ARGV[1]), tonumber(ARGV[2]))
return redis.call('HSCAN', LIVE, ARGV[3], 'COUNT', 1000)
